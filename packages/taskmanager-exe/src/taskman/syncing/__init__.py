"""Recording the files, and exchanging them with the origin."""
