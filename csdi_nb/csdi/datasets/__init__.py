"""Data whose content and style are known."""
