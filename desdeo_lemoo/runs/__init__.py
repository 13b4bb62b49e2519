"""A run's state, its steps, and its file."""
