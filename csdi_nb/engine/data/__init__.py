"""Observations in domains, and the spaces that turn them into tensors."""
