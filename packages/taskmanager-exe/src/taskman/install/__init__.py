"""Connecting taskman to clients, and checking what it needs."""
