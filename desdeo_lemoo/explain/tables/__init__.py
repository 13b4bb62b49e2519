"""What a table of results shows by itself."""
