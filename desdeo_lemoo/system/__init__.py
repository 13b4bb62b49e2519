"""What the process shares with others: files, global random state, threads and optional packages."""
