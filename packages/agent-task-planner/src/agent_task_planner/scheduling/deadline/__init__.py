"""The most utility that a team can finish by a deadline."""
