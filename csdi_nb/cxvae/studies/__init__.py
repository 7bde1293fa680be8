"""What the second paper's experiments call."""
