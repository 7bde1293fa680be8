"""What the experiments on picture files call."""
