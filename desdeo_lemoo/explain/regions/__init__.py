"""The region around a solution: its shape, and its test."""
