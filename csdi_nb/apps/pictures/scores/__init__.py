"""Scores of translated pictures, beside simple tools."""

from .translations import FAITHFULNESS

SCORES = [FAITHFULNESS]
