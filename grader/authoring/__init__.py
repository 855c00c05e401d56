"""Starting, proving and releasing a problem set."""
