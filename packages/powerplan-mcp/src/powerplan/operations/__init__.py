"""Everything that can be done with a plan, each declared once.

An operation is a function that takes a `PlanFile` first. Its name, signature and docstring are also those of
its MCP tool and its subcommand, so annotations here are real objects, not strings.
"""
