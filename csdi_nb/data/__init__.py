"""Datasets: unpaired observations in named domains."""

from .domains import Data
from .image_folder import image_folder
from .mnist import colored_mnist
from .schools import school_scores
from .synthetic import synthetic
from .table import table
from .table_files import write_table
from .teapots import teapots

__all__ = ["Data", "colored_mnist", "image_folder", "school_scores", "synthetic", "table", "teapots", "write_table"]
