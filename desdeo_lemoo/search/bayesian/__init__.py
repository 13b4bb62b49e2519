"""Steps that Gaussian processes choose."""
