"""Descents on cheap local models."""
