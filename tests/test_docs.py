"""The docs' links lead somewhere, their example of a method works, and the API is documented."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import csdi_nb as cs
from csdi_nb import jacobian
from csdi_nb.engine.model import capabilities as able


def pages(root):
    for path in [root / "README.md", root / "CHANGELOG.md", root / "data/README.md", *root.glob("docs/*.md")]:
        yield path, path.read_text("utf-8")
    for path in root.glob("nbs/**/*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        yield path, "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


def test_links_lead_to_files_and_headings(root):
    texts, broken = {p: t for p, t in pages(root) if ".ipynb_checkpoints" not in p.parts}, []
    for path, text in texts.items():
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]+\.\w+|)(?:#([\w-]+))?\)", text):
            target = (path.parent / file).resolve() if file else path
            headings = re.findall(r"^#+ (.*)", texts.get(target, ""), re.M)
            anchors = ["", *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)]
            if not target.exists() or anchor not in anchors:
                broken.append(f"{path.relative_to(root)}: {file}#{anchor}")
    assert not broken


def test_every_citation_is_in_the_references(root):
    listed = (root / "docs/references.md").read_text("utf-8")
    cited = re.findall(r"\[([^][]+, \d{4})\]\([./\w]*references\.md#", "\n".join(t for _, t in pages(root)))
    assert set(cited) == set(re.findall(r"^- (.+?, \d{4})\. ", listed.partition("## Generators")[2], re.M))


def test_the_api_documents_every_argument():
    owners = (cs, cs.data, cs.plots, jacobian)
    named = [getattr(owner, name) for owner in owners for name in owner.__all__]
    operations = [
        able.Samples.sample,
        able.SamplesCodes.sample_codes,
        able.Splits.decode,
        able.Encodes.encode,
    ]
    operations += [able.Translates.translate, able.Restyles.translate, able.Matches.support]
    functions = [f for f in named if inspect.isfunction(f)]
    assert cs.fit in functions and jacobian.orthogonality in functions
    missing = [
        f"{f.__name__}({argument})"
        for f in functions + operations
        for argument in inspect.signature(f).parameters.keys() - {"self"}
        if not re.search(rf"Args:.*\b{argument}\b", f.__doc__ or "", re.DOTALL)
    ]
    assert not missing


@pytest.mark.slow
def test_the_contributing_pages_method_is_one_file_and_one_line(root, tmp_path):
    page = (root / "docs/contributing.md").read_text("utf-8")
    method, line, use = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    package = shutil.copytree(root / "csdi_nb", tmp_path / "csdi_nb")
    (package / "methods/offset.py").write_text(method, "utf-8")
    registry = package / "methods/registry.py"
    registry.write_text(registry.read_text("utf-8").replace("_SOURCES = [", f"_SOURCES = [{line}"), "utf-8")
    check = """
scores = scores.set_index(["metric", "domain"]).value
assert model.method == "offset" and figure.axes[0].has_data()
assert scores["target_distance"].mean() < scores["unchanged_target_distance"].mean() / 3
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "-c", use + check], cwd=tmp_path, env=environment, check=True)
