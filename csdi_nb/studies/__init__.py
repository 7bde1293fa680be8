"""What the experiment notebooks call."""
