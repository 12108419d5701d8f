"""Prepared git worktrees in which agents work and checks run, outside the person's checkout."""
