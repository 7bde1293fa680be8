"""The content-style orthogonality penalty, for any generator. Imports only torch."""

from .penalty import orthogonality

__all__ = ["orthogonality"]
