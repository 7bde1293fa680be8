from . import data as data
from . import plots as plots
from .contact_sheets import contact_sheet as contact_sheet
from .evaluation import evaluate as evaluate
from .fitting import fit as fit
from .fitting import load as load
from .model import Model as Model
from .outputs import annotate as annotate
from .outputs import translate_folder as translate_folder
from .reporting import report as report

__version__: str
