"""Clusters and transport."""
