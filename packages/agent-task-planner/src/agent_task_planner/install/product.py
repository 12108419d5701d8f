"""The planner as the set-up commands see it."""

from agent_task_planner.install.doctor import checks
from planwork_core.setup.product import Product

PRODUCT = Product(
    name="agent-task-planner",
    distribution="agent-task-planner",
    package="agent_task_planner",
    server=("agent_task_planner.server",),
    checks=checks,
)
