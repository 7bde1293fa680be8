"""Datasets: unpaired observations in named domains."""

from .domains import Data
from .mnist import colored_mnist
from .schools import school_scores
from .synthetic import synthetic
from .table import table
from .teapots import teapots

__all__ = ["Data", "colored_mnist", "school_scores", "synthetic", "table", "teapots"]
