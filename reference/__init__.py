"""Statistical learning theory, one module for each topic."""
