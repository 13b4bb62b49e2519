"""Searches along the Pareto front: for its corners, for a set of solutions, and for designs to rank."""
