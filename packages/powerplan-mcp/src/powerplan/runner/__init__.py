"""`powerplan run`: a team of agent programs works through a plan."""
