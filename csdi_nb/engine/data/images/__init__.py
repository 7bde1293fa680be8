"""The space of images."""
