"""Bringing a worker's branch onto the trunk: merged, ticked and checked, or not at all."""
