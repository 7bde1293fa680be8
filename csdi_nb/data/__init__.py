"""Datasets: unpaired observations in named domains."""

from csdi_nb.csdi.datasets.mnist import colored_mnist
from csdi_nb.cxvae.datasets.schools import school_scores
from csdi_nb.csdi.datasets.synthetic import synthetic
from csdi_nb.cxvae.datasets.teapots import teapots
from csdi_nb.engine.data.domains import Data
from csdi_nb.apps.pictures.reading.folder import image_folder
from csdi_nb.engine.data.tables.writing import write_table
from csdi_nb.apps.tables.reading.table import table

__all__ = ["Data", "colored_mnist", "image_folder", "school_scores", "synthetic", "table", "teapots", "write_table"]
