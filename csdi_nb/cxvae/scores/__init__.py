"""Scores of groups that a model has not seen."""

from .groups import GROUPS

SCORES = [GROUPS]
