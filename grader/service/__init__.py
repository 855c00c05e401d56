"""Does the work that the gradebook has waiting, for as long as the service runs."""
