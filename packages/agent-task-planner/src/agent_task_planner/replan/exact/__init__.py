"""Proving which action is best."""
