"""Telling which task in one version of a plan is which in another."""
