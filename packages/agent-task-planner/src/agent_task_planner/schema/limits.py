"""The sizes past which a request is refused."""

MAX_TASKS = 25_000
MAX_CONSTRAINTS = 1_000_000
"""Of conflicts, prerequisites, options, pairs of alternatives and failures, and of what resources list."""
MAX_OTHER_BUDGETS = 200
MAX_ATTEMPTS = 1_000
MAX_RESOURCES = 25_000
MAX_ID_LENGTH = 1_000
MAX_TITLE_LENGTH = 10_000
MAX_AMOUNT = 2**53
"""Of one utility, cost or budget: the last whole number that every JSON reader keeps exact."""
MAX_DECIMALS = 40
"""Enough for what float arithmetic leaves behind, such as 5.551115123125783e-17."""
MAX_TOTAL = 2**62 - 1
"""Of all utilities together, and of all costs."""
DEFAULT_SECONDS = 10
MAX_SECONDS = 3_600
MAX_FILE_BYTES = 100_000_000
