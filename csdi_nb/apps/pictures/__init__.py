"""Translating picture files."""
