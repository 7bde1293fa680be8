"""The docs' links lead somewhere, and the API is documented."""

import inspect
import json
import re

import csdi_nb as cs
from csdi_nb import jacobian
from csdi_nb.apps.tables.aligner.model import Matches
from csdi_nb.engine.model import capabilities as able


def pages(root):
    for path in [
        root / "README.md",
        root / "CHANGELOG.md",
        root / "data/README.md",
        *root.glob("docs/*.md"),
        *root.glob("nbs/*/README.md"),
    ]:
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
    operations += [able.Translates.translate, able.Restyles.translate, Matches.support]
    functions = [f for f in named if inspect.isfunction(f)]
    assert cs.fit in functions and jacobian.orthogonality in functions
    missing = [
        f"{f.__name__}({argument})"
        for f in functions + operations
        for argument in inspect.signature(f).parameters.keys() - {"self"}
        if not re.search(rf"Args:.*\b{argument}\b", f.__doc__ or "", re.DOTALL)
    ]
    assert not missing


def test_each_papers_front_page_lists_all_its_notebooks(root):
    for page in root.glob("nbs/*/README.md"):
        listed = re.findall(r"^\d+\. .*?\]\(([\w/]+\.ipynb)", page.read_text("utf-8"), re.M)
        found = (path for path in page.parent.rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts)
        assert sorted(page.parent / name for name in listed) == sorted(found)
