"""Experiments: machine decision makers, peers, the runner and its statistics."""
