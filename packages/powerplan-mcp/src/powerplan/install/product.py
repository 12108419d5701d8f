"""powerplan as the set-up commands see it."""

from planwork_core.setup.product import SESSION_START, Product
from powerplan.install.doctor import checks

PRODUCT = Product(
    name="powerplan",
    distribution="powerplan-mcp",
    package="powerplan",
    server=("powerplan",),
    checks=checks,
    setting="POWERPLAN_PLAN",
    server_flags=("tools", "plan"),
    setting_flag="plan",
    hooks=SESSION_START,
    extras=("agent_task_planner",),
)
