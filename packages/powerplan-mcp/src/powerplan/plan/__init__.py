"""A parsed plan, and the questions that it can answer alone."""
