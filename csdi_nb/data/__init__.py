"""Datasets: unpaired observations in named domains."""

from .domains import Data
from .mnist import colored_mnist

__all__ = ["Data", "colored_mnist"]
