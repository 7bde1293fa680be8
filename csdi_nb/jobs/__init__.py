"""A table or a folder in, results out: what `csdi table` and `csdi images` do."""

from csdi_nb.jobs.pictures import images
from csdi_nb.jobs.runs import Results
from csdi_nb.jobs.tables import table

__all__ = ["Results", "images", "table"]
