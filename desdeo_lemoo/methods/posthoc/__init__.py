"""Post-hoc explanation of results that were made elsewhere."""
