"""The package keeps its shape: imports point down only, and each question is asked in one place."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name

LAYERS = [
    {"core"},
    {"jacobian", "nets", "data", "metrics"},
    {"train"},
    {"methods"},
    {"model"},
    {"fitting", "evaluation", "plots"},
    {"jobs"},
    {"studies"},
    {"cli", "launch"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
STRANGERS = LAYERS[1]  # parts that know nothing of each other


def imports(root):
    """(the importing part of the package, the imported name), for imports at any depth of any module."""
    for path in (root / "csdi_nb").rglob("*.py"):
        *package, module = path.relative_to(root).with_suffix("").parts
        part = [*package, module][1]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if part[0] != "_" else ():
            if isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), ".".join(package))
                yield from ((part, f"{base}.{alias.name}") for alias in node.names)


def test_imports_point_down(root):
    edges = {
        (part, name.split(".")[1])
        for part, name in imports(root)
        if name.startswith("csdi_nb") and "__" not in name
    }
    assert ("methods", "train") in edges
    assert {part for part, _ in imports(root)} == set(LEVEL), "Give each new part a layer."
    for part, imported in edges:
        assert LEVEL[imported] <= LEVEL[part], f"{part} imports {imported}"
        assert part == imported or not {part, imported} <= STRANGERS, f"{part} imports {imported}"


def sources(root):
    package = root / "csdi_nb"
    paths = (path for path in package.rglob("*.py") if path.name[0] != "_")
    return {path.relative_to(package).with_suffix("").as_posix(): path.read_text("utf-8") for path in paths}


def test_only_entry_points_lie_at_the_top_and_notebooks_mirror_modules(root):
    modules = sources(root)
    assert {name for name in modules if "/" not in name} == {"cli", "fitting", "launch"}
    for name, text in modules.items():
        assert re.search(rf"File to edit: (\.\./)+nbs/{name}\.ipynb", text), name


def test_only_spaces_read_the_kind_of_data_from_a_rank(root):
    asking = {n for n, text in sources(root).items() if re.search(r"\.ndim|\.dim\(\)|len\(\S*shape", text)}
    # The penalty broadcasts over outputs of any rank, and the translator takes a lone picture as a reference.
    other_reasons = {"jacobian/guards", "jacobian/rows", "model/translator"}
    other_reasons |= {"jacobian/convolutions", "jacobian/norms"}  # PyTorch's layers take several ranks
    other_reasons |= {"data/images/tiff", "data/images/survey"}  # which compare files' axes and channels
    assert asking - other_reasons == {"core/spaces", "data/images/pixels", "data/tables/layout"}


def test_above_the_methods_only_scores_and_figures_are_looked_up_by_kind(root):
    above = {
        name: text for name, text in sources(root).items() if LEVEL[name.split("/")[0]] > LEVEL["methods"]
    }
    asking = {name for name, text in above.items() if re.search(r"space\.kind|kind_of\(", text)}
    assert asking == {"evaluation/score", "plots/models"}


def test_only_models_and_methods_ask_a_models_class(root):
    modules = sources(root)
    classes = {name for text in modules.values() for name in re.findall(r"^class (\w+Model)\b", text, re.M)}
    assert {"GroupModel", "TranslatorModel"} <= classes
    for name, text in modules.items():
        if not name.startswith(("model/", "methods/")):
            asked = " ".join(re.findall(r"(?:isinstance|issubclass|type)\(.*", text))
            assert not classes & set(re.findall(r"\w+", asked)), name


def test_the_penalty_imports_only_torch(root):
    for name in (name for part, name in imports(root) if part == "jacobian"):
        assert name.startswith("csdi_nb.jacobian") or name.split(".")[0] in {
            "torch",
            *sys.stdlib_module_names,
        }


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*{{name.split('.')[0] for name in sys.modules}})"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_the_penalty_loads_nothing_else():
    loaded = loaded_by("from csdi_nb.jacobian import orthogonality")
    assert "torch" in loaded and not loaded & {"pandas", "torchvision", "matplotlib"}


def test_training_needs_no_notebook_tools(tmp_path):
    loaded = loaded_by(
        "import torch, csdi_nb as cs\n"
        "data = cs.data.Data({name: 2 * torch.rand(4, 3, 8, 8) - 1 for name in 'ab'})\n"
        f"cs.fit(data, preset='smoke', run={str(tmp_path)!r})"
    )
    assert (tmp_path / "checkpoint.pt").exists()
    assert not loaded & {
        "nbdev",
        "papermill",
        "IPython",
        "ipykernel",
        "jupyter_client",
        "lpips",
        "matplotlib",
    }
