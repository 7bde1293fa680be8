"""The content-style orthogonality penalty and its diagnostics, for any generator. Imports only torch."""

from .diagnostics import diagnose
from .penalty import orthogonality

__all__ = ["diagnose", "orthogonality"]
