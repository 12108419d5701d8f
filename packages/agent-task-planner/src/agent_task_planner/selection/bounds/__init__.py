"""Upper bounds, and the tasks that they rule in or out."""
