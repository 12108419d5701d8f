"""The provably best tasks within a budget, the next action as things fail, and a team's schedule."""

from agent_task_planner.planner import *  # noqa: F403
from agent_task_planner.planner import __all__ as __all__

__version__ = "1.0.0"
