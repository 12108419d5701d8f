"""How a person follows a run. All of it reads the run's events."""
