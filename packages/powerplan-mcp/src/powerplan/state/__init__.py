"""What is kept outside the plan: its lock, claims and journal. docs/plan-format.md has the layout."""
