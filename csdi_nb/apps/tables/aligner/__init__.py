"""The method for tables."""
