"""The stored form of a run. Its names are the file format's, and change only with a migration."""
