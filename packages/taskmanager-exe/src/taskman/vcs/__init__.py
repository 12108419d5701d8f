"""Running git and jj."""
