"""Requests and results, and why a request is refused."""
