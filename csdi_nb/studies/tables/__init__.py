"""Real tables."""
