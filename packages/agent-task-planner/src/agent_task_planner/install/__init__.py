"""Connecting the planner to clients, and checking what it needs."""
