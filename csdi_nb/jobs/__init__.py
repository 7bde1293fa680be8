"""A table or a folder in, results out: what `csdi table` and `csdi images` do."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
