"""Training, reusing and scoring the runs behind a figure."""
