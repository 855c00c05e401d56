"""What a run may do. It is trusted, and is in force before any student code runs."""
