"""What the first paper's experiments call."""
