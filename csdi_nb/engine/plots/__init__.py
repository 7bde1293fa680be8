"""Figures of any model that has the capability that they need."""
