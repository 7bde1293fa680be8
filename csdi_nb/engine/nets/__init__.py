"""Pretrained networks, and resizing."""
