"""Evaluations that people make: ask and tell, and suggestions from a table."""
