"""PLAN.md as a record that many agents can read and change safely.

plan = powerplan.PlanFile("PLAN.md", agent="ada")
task = powerplan.claim_task(plan)["task"]
powerplan.complete_task(plan, task["id"])
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "1.0.0"

if TYPE_CHECKING:
    from powerplan._exports import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # `from powerplan import views` asks here first, and must not load the library.
        is_module = name.isidentifier() and find_spec(f"powerplan.{name}")
        if not is_module and (name == "__all__" or not name.startswith("_")):
            library = import_module("powerplan._exports")
            if hasattr(library, name):
                return globals().setdefault(name, getattr(library, name))
        raise AttributeError(f"module 'powerplan' has no attribute {name!r}")
