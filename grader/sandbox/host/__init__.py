"""Starts, watches and ends runs, from outside them. It is trusted."""
