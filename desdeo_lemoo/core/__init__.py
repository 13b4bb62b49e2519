"""Variables, objectives, problems, settings and errors."""
