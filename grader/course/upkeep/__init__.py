"""Work on the course as a whole: its sets' dates and stages, backups, moving and erasure."""
