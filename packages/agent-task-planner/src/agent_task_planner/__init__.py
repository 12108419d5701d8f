"""The provably best tasks within a budget, the next action as things fail, and a team's schedule.

The public names are those of `planner.__all__`. They load, and pydantic with them, at their first use.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "1.0.0"

if TYPE_CHECKING:
    from agent_task_planner.planner import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # `from agent_task_planner import server` asks here first, and must not load the library.
        is_module = name.isidentifier() and find_spec(f"{__name__}.{name}")
        if not is_module and (name == "__all__" or not name.startswith("_")):
            import agent_task_planner.planner as planner

            if name == "__all__" or name in planner.__all__:
                return globals().setdefault(name, getattr(planner, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
