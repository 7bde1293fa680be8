"""Penalties that keep content and style apart, and their diagnostics, for any generator. Imports only torch."""

from .angles import factor_angles
from .carrying import carry, loop_gap
from .diagnostics import diagnose
from .guards import evaluating
from .imitating import imitation
from .penalty import orthogonality

__all__ = ["carry", "diagnose", "evaluating", "factor_angles", "imitation", "loop_gap", "orthogonality"]
