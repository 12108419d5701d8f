"""The project's check: every module's examples hold."""

import doctest
import importlib
import sys
from pathlib import Path

try:
    for path in Path("wc").glob("[a-z]*.py"):
        doctest.testmod(importlib.import_module(f"wc.{path.stem}"), raise_on_error=True)
except doctest.DocTestFailure as failure:
    call, wanted = failure.example.source.strip(), failure.example.want.strip()
    sys.exit(f"{call} gave {failure.got.strip()}, not {wanted}")
