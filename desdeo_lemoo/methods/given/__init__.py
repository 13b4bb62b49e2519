"""Explaining results that were made elsewhere."""
