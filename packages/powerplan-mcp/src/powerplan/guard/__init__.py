"""The guard: it objects to work that could pass the check by weakening it."""

from powerplan.guard.judging import Objection, objections

__all__ = ["Objection", "objections"]
