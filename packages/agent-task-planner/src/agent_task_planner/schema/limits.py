"""The sizes past which a request is refused."""

MAX_TASKS = 25_000
MAX_CONSTRAINTS = 1_000_000
"""Of conflicts, and of prerequisites."""
MAX_ID_LENGTH = 1_000
MAX_AMOUNT = 2**53
"""Of one utility, cost or budget: the last whole number that every JSON reader keeps exact."""
MAX_TOTAL = 2**62 - 1
"""Of all utilities together, and of all costs: CP-SAT and numpy add in 64 bits."""
DEFAULT_SECONDS = 10
MAX_SECONDS = 3_600
MAX_FILE_BYTES = 100_000_000
