"""What `kernel.py` loads once for all notebooks."""

from importlib import import_module

from csdi_nb.data.datasets.digits import bundled_digits

for name in (
    *("anndata", "execnb.shell", "matplotlib.pyplot", "nbformat", "pytest", "seaborn"),
    *("sklearn.ensemble", "sklearn.linear_model", "torch._dynamo", "torchvision"),
):
    import_module(name)
bundled_digits()
