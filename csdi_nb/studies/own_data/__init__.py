"""Defaults and results for users' files."""
