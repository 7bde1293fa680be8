"""Small networks, for digits and tables."""
