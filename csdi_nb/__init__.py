"""Separate content from style in unpaired domains, then generate and translate."""

import lazy_loader

__version__ = "0.1.0"

# Each has a module `methods` and a package `scores`, from which the engine learns what there is.
SUBJECTS = ("csdi", "cxvae", "apps.pictures", "apps.tables")

# The names of `__init__.pyi` are imported on first use, so that `csdi_nb.jacobian` loads only torch
# and `csdi list` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
