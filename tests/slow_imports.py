"""What `kernel.py` loads once for all notebooks."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import csdi_nb
from csdi_nb.csdi.datasets.digits import bundled_digits
from csdi_nb.engine.core.fingerprints import package_fingerprint

for name in (
    *("anndata", "execnb.shell", "lpips", "matplotlib.pyplot", "nbformat", "pytest", "scipy.optimize"),
    *("seaborn", "sklearn.ensemble", "sklearn.linear_model", "torch._dynamo", "torchvision"),
    *(module.name for module in walk_packages(csdi_nb.__path__, "csdi_nb.")),
):
    import_module(name)
bundled_digits()
package_fingerprint()
gc.freeze()  # or every collection in every notebook would walk through all of this
