"""Figures of any model that has the capability that they need."""

from .models import grid, history, translations

__all__ = ["grid", "history", "translations"]
