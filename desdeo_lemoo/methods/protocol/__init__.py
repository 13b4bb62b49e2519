"""Requests and responses, and the manners that DESDEO's scripts and APIs expect."""
