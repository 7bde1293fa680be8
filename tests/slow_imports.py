"""What `kernel.py` loads once for all notebooks."""

import gc
from importlib import import_module

from csdi_nb.csdi.datasets.digits import bundled_digits

for name in (
    *("anndata", "execnb.shell", "matplotlib.pyplot", "nbformat", "pytest", "seaborn"),
    *("sklearn.ensemble", "sklearn.linear_model", "torch._dynamo", "torchvision"),
    *(
        "csdi_nb.engine.scores.reporting",
        "csdi_nb.engine.fitting",
        "csdi_nb.plots",
        "lpips",
        "scipy.optimize",
    ),
):
    import_module(name)
bundled_digits()
gc.freeze()  # or every collection in every notebook would walk through all of this
