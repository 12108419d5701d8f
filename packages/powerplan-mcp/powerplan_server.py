"""Starts the server from a checkout, with only its third-party dependencies installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).resolve().parent
    sys.path[:0] = [str(package / "src"), str(package.parent / "planwork-core" / "src")]

    from powerplan.cli import main

    raise SystemExit(main())
