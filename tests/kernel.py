"""Runs each notebook in a new process, forked from one that has done the slow imports."""

import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch
from weakref import WeakSet


def skip_layouts():
    """Spacing a figure's panels means drawing it twice more, and no test looks at the spacing."""
    from matplotlib import layout_engine

    for engine in (layout_engine.ConstrainedLayoutEngine, layout_engine.TightLayoutEngine):
        engine.execute = lambda self, figure: None


def _draw_each_figure_once():
    """A figure that has been saved is not drawn again for the display. No one needs the others' pixels."""
    from IPython.core import pylabtools
    from matplotlib.figure import Figure

    saved, save = WeakSet(), Figure.savefig

    def noting(figure, *arguments, **options):
        saved.add(figure)
        return save(figure, *arguments, **options | {"bbox_inches": None})

    def show(figure, *_, **__):
        if figure not in saved:
            figure.draw_without_rendering()

    skip_layouts()
    Figure.savefig, pylabtools.print_figure = noting, show


def _execute(notebook, folder):
    from execnb.shell import CaptureShell

    os.chdir(folder)
    _draw_each_figure_once()
    if notebook.parts[-3:] != ("engine", "studies", "costs.ipynb"):  # which checks the real workers
        fork = multiprocessing.get_context("fork")  # a new server would import everything again
        multiprocessing.get_context = lambda method=None: fork
    shell = CaptureShell(mpl_format="png")
    for number, cell in enumerate(json.loads(notebook.read_bytes())["cells"]):
        if cell["cell_type"] == "code":
            shell.run(source := "".join(cell["source"]))
            if shell.exc:
                raise AssertionError(f"Cell {number} of {notebook} failed:\n{source}") from shell.exc


def execute(notebook, folder):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["slow_imports"])
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    # Before Python 3.13, the server does not get our `sys.path`.
    with patch.dict(os.environ, PYTHONPATH=path), ProcessPoolExecutor(1, context) as process:
        process.submit(_execute, notebook, folder).result()
