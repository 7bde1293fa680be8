"""Separate content from style in unpaired domains, then generate and translate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["Model", "annotate", "contact_sheet", "data", "evaluate", "fit", "load", "plots", "report", "translate_folder"]

if TYPE_CHECKING:
    from . import data, plots
    from .contact_sheets import contact_sheet
    from .evaluation import evaluate
    from .fitting import fit, load
    from .model import Model
    from .outputs import annotate, translate_folder
    from .reporting import report

_HOMES = {"Model": "model", "evaluate": "evaluation", "fit": "fitting", "load": "fitting"}
_HOMES |= {"annotate": "outputs", "report": "reporting", "translate_folder": "outputs"}
_HOMES |= {"contact_sheet": "contact_sheets"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `csdi_nb.jacobian` loads only torch and `csdi list` starts at once.
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
