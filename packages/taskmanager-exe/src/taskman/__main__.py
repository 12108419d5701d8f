import sys

from taskman.cli import main

sys.exit(main())
