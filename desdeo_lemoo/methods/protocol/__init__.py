"""Requests and responses, and the interfaces that DESDEO's scripts and APIs expect."""
