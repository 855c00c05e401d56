"""Sets that were imported with 0.3.0 name the module `nose` by this path."""
