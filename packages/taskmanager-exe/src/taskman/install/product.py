"""taskman as the set-up commands see it."""

from pathlib import Path

from planwork_core.setup.product import AFTER_EDIT, SESSION_START, Product
from taskman.install.doctor import checks

PRODUCT = Product(
    name="taskman",
    distribution="taskmanager-exe",
    package="taskman",
    server=("taskman", "stdio"),
    checks=checks,
    setting="TASKMAN_PROJECT",
    programs=("jj", "git"),
    hooks={**SESSION_START, **AFTER_EDIT},
    skills=Path(__file__).with_name("skills"),
)
