"""The archive, the evaluator that keeps the budget, and the workers that call the user's function."""
