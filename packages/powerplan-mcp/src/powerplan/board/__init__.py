"""A read-only page about a plan: what it shows (`snapshot`), as one file (`page`) or live (`server`)."""
