"""Datasets: unpaired observations in named domains."""

from .datasets.mnist import colored_mnist
from .datasets.schools import school_scores
from .datasets.synthetic import synthetic
from .datasets.teapots import teapots
from .domains import Data
from .images.folder import image_folder
from .tables.files import write_table
from .tables.table import table

__all__ = ["Data", "colored_mnist", "image_folder", "school_scores", "synthetic", "table", "teapots", "write_table"]
