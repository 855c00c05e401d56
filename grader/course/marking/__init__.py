"""What staff do by hand: written answers, their rubrics, and requests for a regrade."""
