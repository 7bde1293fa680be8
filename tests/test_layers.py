"""The package keeps its shape: the papers are the trunk, and the engine knows none of its subjects."""

import ast
import re
import subprocess
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

from csdi_nb import SUBJECTS
from csdi_nb.engine.train.registry import registry

PACKAGE = Path(__file__).parents[1] / "csdi_nb"
TOP = {
    "benchmarks",
    "cli",
    "data",
    "jobs",
    "launch",
    "plots",
    "reproduction",
    "trained",
}  # which may import anything
MAY_IMPORT = {  # besides itself
    "jacobian": (),
    "engine": ("jacobian", "SUBJECTS"),
    "csdi": ("jacobian", "engine"),
    "cxvae": ("jacobian", "engine"),
    "apps.runs": ("engine",),
    "apps.splits": (),
    "apps.tables": ("jacobian", "engine", "apps.runs", "apps.splits"),
    "apps.pictures": ("jacobian", "engine", "apps.runs", "apps.splits"),
    "apps.pictures.studies": ("csdi.datasets",),  # the translator is also tried on the paper's digits
}
ENGINE_LAYERS = ["core", "data", "maths", "nets", "train", "model", "fitting", "scores", "plots", "studies"]


@cache
def sources():
    """The text of every exported module, by its dotted name within the package."""
    paths = (path for path in PACKAGE.rglob("*.py") if path.name != "_modidx.py")
    return {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text("utf-8") for path in paths
    }


@cache
def imports():
    """(the importing module, the imported name), for imports at any depth of any module."""
    found = []
    for module, text in sources().items():
        package = f"csdi_nb.{module}".rpartition(".")[0]
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                found += [(module, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                found += [(module, f"{base}.{alias.name}") for alias in node.names]
    return found


def own_imports():
    return [
        (module, name.removeprefix("csdi_nb.")) for module, name in imports() if name.startswith("csdi_nb.")
    ]


def within(name, part):
    return f"{name}.".startswith(f"{part}.")


def test_the_papers_import_no_app_and_the_engine_no_subject():
    assert set(SUBJECTS) < set(MAY_IMPORT) and len(own_imports()) > 1000
    for module, name in own_imports():
        if module.split(".")[0] not in TOP:
            allowed = [x for part, more in MAY_IMPORT.items() if within(module, part) for x in (part, *more)]
            assert any(within(name, part) for part in allowed), f"{module} imports {name}"


def test_the_engines_imports_point_down():
    for module, name in own_imports():
        if within(module, "engine") and within(name, "engine"):
            own, imported = (ENGINE_LAYERS.index(x.split(".")[1]) for x in (module, name))
            assert imported <= own, f"{module} imports {name}"


def words_in_code(text):
    """Those in its names and strings, but not in its docstrings."""
    nodes = [*ast.walk(ast.parse(text))]
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings:
            yield from re.findall(r"\w+", re.sub(r"`csdi \w+`", "", node.value))  # but not our command
        elif isinstance(node, ast.Name | ast.Attribute):
            yield getattr(node, "id", None) or node.attr


def test_the_engine_knows_no_method_by_name():
    assert "cxvae" in words_in_code(sources()["cxvae.settings"])
    for module, text in sources().items():
        if within(module, "engine"):
            assert not set(words_in_code(text)) & set(registry()), module


def test_notebooks_mirror_modules():
    for module, text in sources().items():
        if not module.endswith("__init__"):
            assert re.search(rf"File to edit: (\.\./)+nbs/{module.replace('.', '/')}\.ipynb", text), module


def test_the_engine_asks_the_kind_of_data_only_to_look_something_up():
    asking = {
        m for m, text in sources().items() if within(m, "engine") and re.search(r"\.kind\b|kind_of\(", text)
    }
    looking_up = {
        "engine.data.domains",
        "engine.train.registry",
        "engine.scores.score",
        "engine.plots.models",
    }
    dtypes = {"engine.data.images.depth", "engine.data.images.pixels", "engine.data.tables.annotated"}
    assert asking - dtypes == {"engine.data.spaces", *looking_up}


def test_only_spaces_read_the_kind_of_data_from_a_rank():
    asking = {m for m, text in sources().items() if re.search(r"\.ndim|\.dim\(\)|len\(\S*shape", text)}
    # The penalty broadcasts over outputs of any rank, and the translator takes a lone picture as a reference.
    other_reasons = {m for m in asking if within(m, "jacobian")} | {"apps.pictures.translator.model"}
    other_reasons |= {"apps.pictures.reading.tiff", "engine.data.images.depth"}  # which compare files' axes
    assert asking - other_reasons == {
        "engine.data.spaces",
        "engine.data.images.pixels",
        "engine.data.tables.layout",
    }


def test_nothing_asks_a_models_class():
    classes = {name for text in sources().values() for name in re.findall(r"^class (\w+Model)\b", text, re.M)}
    assert {"GroupModel", "TranslatorModel"} <= classes
    for module, text in sources().items():
        asked = " ".join(re.findall(r"(?:isinstance|issubclass|type)\(.*", text))
        assert not classes & set(re.findall(r"\w+", asked)), module


def test_the_penalty_imports_only_torch():
    for name in (name for module, name in imports() if within(module, "jacobian")):
        assert within(name, "csdi_nb.jacobian") or name.split(".")[0] in {"torch", *sys.stdlib_module_names}


@pytest.mark.slow
def test_the_penalty_and_training_load_nothing_that_they_do_not_need(tmp_path):
    script = f"""
import sys

def loaded():
    print(*{{name.split(".")[0] for name in sys.modules}})

from csdi_nb.jacobian import orthogonality
loaded()
import torch, csdi_nb as cs
data = cs.data.Data({{name: 2 * torch.rand(4, 3, 8, 8) - 1 for name in "ab"}})
cs.fit(data, preset="smoke", run={str(tmp_path)!r})
loaded()
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    penalty, training = (set(line.split()) for line in lines)
    assert "torch" in penalty and not penalty & {"pandas", "torchvision", "matplotlib"}
    assert (tmp_path / "checkpoint.pt").exists()
    assert not training & {
        "nbdev",
        "papermill",
        "IPython",
        "ipykernel",
        "jupyter_client",
        "lpips",
        "matplotlib",
    }
