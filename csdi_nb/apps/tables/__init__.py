"""Aligning the domains of a table."""
