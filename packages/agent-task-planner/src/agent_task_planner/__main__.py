import sys

from agent_task_planner.cli import main

sys.exit(main())
