"""Does, beside the web server, the work that waits in the gradebook."""
