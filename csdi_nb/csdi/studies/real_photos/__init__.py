"""Faces, animals and toys."""
