"""Learners of rules, and of which variables matter."""
