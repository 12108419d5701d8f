"""Saying why a plan is as it is."""
