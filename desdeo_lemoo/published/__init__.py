"""The methods of both papers, as parts for the loop."""
