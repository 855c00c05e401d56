"""Signing in, invitations and passwords."""
