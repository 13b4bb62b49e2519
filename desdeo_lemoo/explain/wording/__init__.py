"""Numbers, sentences and tables, for the terminal, HTML and LaTeX."""
