"""Makes a problem set from an nbgrader or otter assignment, whose files are read, never run."""
