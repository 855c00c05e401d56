"""Runs inside the sandbox, to make it feel like Jupyter. Student code can change any of it."""
