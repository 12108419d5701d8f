"""The project's check: every module's examples hold."""

import doctest
import importlib
import sys
from pathlib import Path

modules = [importlib.import_module(f"wc.{path.stem}") for path in Path("wc").glob("[a-z]*.py")]
sys.exit(sum(doctest.testmod(module).failed for module in modules))
