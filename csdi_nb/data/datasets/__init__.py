"""Datasets whose true factors are known."""
