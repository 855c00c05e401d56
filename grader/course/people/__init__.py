"""Who is in the course: students, their teams, staff, and the keys that let them in."""
