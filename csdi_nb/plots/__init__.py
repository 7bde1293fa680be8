"""Figures of any model that has the capability that they need."""

from csdi_nb.apps.tables.plots import alignment
from csdi_nb.engine.plots.models import grid, history, translations

__all__ = ["alignment", "grid", "history", "translations"]
