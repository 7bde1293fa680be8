"""What a score is, `evaluate`, and the report."""
