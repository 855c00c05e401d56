"""Shatterproof grades Jupyter homework."""
