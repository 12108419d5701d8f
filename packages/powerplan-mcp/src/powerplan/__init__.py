"""PLAN.md as a record that many agents can read and change safely."""

__version__ = "0.1.0"
