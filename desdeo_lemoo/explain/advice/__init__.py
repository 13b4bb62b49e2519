"""Help with the next step."""
