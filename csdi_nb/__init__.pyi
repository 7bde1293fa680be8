from . import data as data
from . import jobs as jobs
from . import plots as plots
from .plots.contact_sheets import contact_sheet as contact_sheet
from .evaluation.effects import effects as effects
from .evaluation.scoring import evaluate as evaluate
from .fitting import fit as fit
from .fitting import load as load
from .model.base import Model as Model
from .model.annotation import annotate as annotate
from .model.outputs import translate_folder as translate_folder
from .evaluation.reporting import report as report
from .model.wrapped import wrap as wrap
from .studies.comparing import compare as compare

__version__: str
