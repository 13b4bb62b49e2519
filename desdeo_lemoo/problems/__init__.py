"""The named example problems."""
