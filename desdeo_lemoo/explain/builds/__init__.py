"""What becomes of a design when its units scatter, and in each scenario."""
