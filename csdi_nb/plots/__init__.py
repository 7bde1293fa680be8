"""Figures of any model that has the capability that they need."""

from .before_after import alignment
from .models import grid, history, translations

__all__ = ["alignment", "grid", "history", "translations"]
