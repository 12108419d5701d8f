from powerplan.cli import main

raise SystemExit(main())
