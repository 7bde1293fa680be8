from .pictures import images as images
from .runs import Results as Results
from .tables import table as table
