"""A user's program. `mypy` checks it strictly, and test_callers.py runs it."""

from pathlib import Path
from typing import assert_type

import taskman

folder = taskman.init(Path.cwd()).store
(folder / "STATUS.md").write_text("The parser is done.\n")
store = taskman.Store(folder, agent="ada")
try:
    assert_type(taskman.sync(store, "parser done"), taskman.Synced)
except taskman.PlanworkError as refusal:
    raise SystemExit(refusal.hint) from None
print(", ".join(hit.revision.reason for hit in taskman.history_search(store, "parser").hits))
