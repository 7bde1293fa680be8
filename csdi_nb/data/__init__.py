"""Datasets: unpaired observations in named domains."""

from .domains import Data
from .mnist import colored_mnist
from .synthetic import synthetic
from .table import table

__all__ = ["Data", "colored_mnist", "synthetic", "table"]
