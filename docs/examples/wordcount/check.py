"""Tries the example in each module's docstring."""

import doctest
import importlib
import sys
from pathlib import Path

for path in sorted(Path("wc").glob("[a-z]*.py")):
    for test in doctest.DocTestFinder().find(importlib.import_module(f"wc.{path.stem}")):
        try:
            doctest.DebugRunner().run(test)
        except doctest.DocTestFailure as failure:
            call, wanted = failure.example.source.strip(), failure.example.want.strip()
            sys.exit(f"{call} gave {failure.got.strip()}, not {wanted}")
