"""Making the store, and giving each worktree its clone."""
