"""Stands in for `claude -p`: reads its task, writes the code, and gets one wrong at first."""

import os
import sys
import time
from pathlib import Path

MODULE = '''def {name}(text):
    """
    >>> {name}("to be\\\\nor not")
    {expected}
    """
    return {code}
'''
IMPORTS = "".join(f"from wc.{name} import {name}\n" for name in ("letters", "lines", "words")) + "\n\n"

has_seen_the_failure = "gave 3, not 4" in sys.stdin.read()
WORK = {
    "T002": ("lines", 2, "len(text.splitlines())"),
    "T003": ("words", 4, "len(text.split())" if has_seen_the_failure else "len(text.split(' '))"),
    "T004": ("letters", 9, "sum(map(str.isalpha, text))"),
    "T005": ("report", (2, 4, 9), "lines(text), words(text), letters(text)"),
}
task = os.environ["POWERPLAN_TASK"]
time.sleep(int(task[1:]) / 2)
if task in WORK:
    name, expected, code = WORK[task]
    module = MODULE.format(name=name, expected=expected, code=code)
    Path("wc", f"{name}.py").write_text(IMPORTS + module if name == "report" else module)
else:
    Path("wc").mkdir()
    Path("wc", "__init__.py").write_text('"""Counts things in a text."""\n')
