"""A table or a folder in, results out: what `csdi table` and `csdi images` do."""

from csdi_nb.apps.pictures.job import images
from csdi_nb.apps.runs import Results
from csdi_nb.apps.tables.job import table

__all__ = ["Results", "images", "table"]
