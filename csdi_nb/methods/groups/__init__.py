"""CxVAE and its baselines: one style for each group."""
