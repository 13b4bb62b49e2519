"""The only code that imports DESDEO."""
