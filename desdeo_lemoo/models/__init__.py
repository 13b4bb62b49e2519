"""What the evaluations say of the function, and the rule learners."""
