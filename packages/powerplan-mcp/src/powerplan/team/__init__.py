"""Which tasks can be started, and which is best."""
