"""From results and staff's decisions to each student's points, with the working."""
