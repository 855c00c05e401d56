"""The files that Moodle, Canvas and people give us, and the files that they take back."""
