"""Argument checks, folders and shared types. Everything else may import these."""
