from . import data as data
from . import jobs as jobs
from . import plots as plots
from .apps.pictures.contact_sheets import contact_sheet as contact_sheet
from .apps.tables.effects import effects as effects
from .engine.scores.scoring import evaluate as evaluate
from .engine.fitting import fit as fit
from .engine.fitting import load as load
from .engine.model.base import Model as Model
from .apps.tables.annotation import annotate as annotate
from .apps.pictures.outputs import translate_folder as translate_folder
from .engine.scores.reporting import report as report
from .engine.model.wrapped import wrap as wrap
from .engine.studies.comparing import compare as compare
from .engine.train.registry import register as register
from .trained.shipped import pretrained as pretrained

__version__: str
SUBJECTS: tuple[str, ...]
