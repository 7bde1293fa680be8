"""Argument checks, folders, atomic files and devices."""
