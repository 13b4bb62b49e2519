"""Designs that work as they are built, and in every scenario."""
