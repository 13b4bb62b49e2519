"""What the decision maker wants, and the order that it puts designs in."""
