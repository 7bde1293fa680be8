"""The method for pictures."""
