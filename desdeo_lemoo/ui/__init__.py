"""The command line, plots, the report and the page."""
