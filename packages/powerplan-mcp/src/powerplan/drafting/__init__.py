"""`powerplan draft`: an agent writes a plan, or loosens its order, and only what it added is taken."""
