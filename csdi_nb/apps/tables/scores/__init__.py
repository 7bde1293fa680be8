"""Scores of translated rows, beside simple tools."""

from .translations import TRANSLATED_GROUPS, TRANSLATED_ROWS, UNMATCHED

SCORES = [TRANSLATED_ROWS, UNMATCHED, TRANSLATED_GROUPS]
