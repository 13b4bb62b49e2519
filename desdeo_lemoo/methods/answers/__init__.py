"""The work behind one answer: its budget, its search, its explanation."""
