"""Scores of any generator that has content and style."""

from .classes import (
    CLASSES_IN_CODES,
    GENERATED_CLASSES,
    SAMPLED_CLASSES,
    TRANSLATED_CLASSES,
)
from .factors import FACTORS
from .generators import (
    AMBIGUITY,
    ANGLES,
    BLOCKS,
    CODES,
    MATCH,
    ORTHOGONALITY,
    RECONSTRUCTION,
)
from .pretrained import PRETRAINED
from .redrawn import REDRAWN
from .translations import RESTYLING

# In the order in which they draw from one random generator.
SCORES = [
    PRETRAINED,
    GENERATED_CLASSES,
    SAMPLED_CLASSES,
    RECONSTRUCTION,
    CODES,
    AMBIGUITY,
    FACTORS,
    TRANSLATED_CLASSES,
    CLASSES_IN_CODES,
    MATCH,
    BLOCKS,
    ANGLES,
    ORTHOGONALITY,
    RESTYLING,
    REDRAWN,
]
