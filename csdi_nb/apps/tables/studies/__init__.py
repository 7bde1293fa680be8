"""What the experiments on tables call."""
