"""The book's chapters run, its site is whole, and a notebook can be edited as text."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jupytext
import nbformat
import papermill
import pytest
from kernel import execute
from test_notebooks import BIN, CHAPTERS, NOTEBOOKS, name


@pytest.mark.slow
@pytest.mark.parametrize("chapter", CHAPTERS, ids=name)
def test_a_chapter_agrees_with_the_package(chapter, tmp_path):
    papermill.execute_notebook(chapter, tmp_path / "smoke.ipynb", {"preset": "smoke"}, prepare_only=True)
    execute(tmp_path / "smoke.ipynb", tmp_path)


@pytest.mark.slow
def test_the_built_site_needs_nothing_outside_its_folder(root, tmp_path):
    subprocess.run([sys.executable, root / "docs/build_site.py", tmp_path], check=True)
    pages = {page: page.read_text("utf-8") for page in tmp_path.rglob("*.html") if page.name != "404.html"}
    broken = []
    for page, text in pages.items():
        for kind, address in set(re.findall(r'<\w+ [^>]*?\b(href|src)="([^"]*)"', text)):
            if (link := urlsplit(address)).scheme and kind == "href":
                continue
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            target = target / "index.html" if target.is_dir() else target
            inside = target.is_file() and target.is_relative_to(tmp_path)
            if not inside or (link.fragment and f'id="{link.fragment}"' not in pages[target]):
                broken.append(f"{page.relative_to(tmp_path)}: {address}")
        prose = re.sub(r"<(code|script).*?</\1>", "", text, flags=re.S)
        broken += [f"{page.name}: {raw}" for raw in re.findall(r"\$\$|\\[a-zA-Z|]+|\|---", prose)]
    assert not broken
    assert len(pages) > len(NOTEBOOKS) and "check_samplewise" in pages[tmp_path / "nbs/jacobian/penalty.html"]
    folded = re.findall(
        r"<summary>(.*?)</summary>(.*?)</details>", pages[tmp_path / "nbs/jacobian/penalty.html"], re.S
    )
    assert folded[0][0] == "Imports" and all("<code" in code for _, code in folded)
    index = json.loads((tmp_path / "search.json").read_bytes())["items"]
    assert any(entry["title"] == "cs.fit" for entry in index)


def test_every_notebook_survives_being_text():
    def cells(notebook):
        return [
            (cell.cell_type, cell.source.strip(), cell.metadata.get("tags", [])) for cell in notebook.cells
        ]

    for path in NOTEBOOKS:
        notebook = nbformat.reader.reads(path.read_text("utf-8"))
        assert cells(jupytext.reads(jupytext.writes(notebook, "py:percent"), "py:percent")) == cells(
            notebook
        ), path


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_an_edit_as_text_changes_that_line_alone(root, tmp_path):
    notebook = Path(shutil.copy(root / "nbs/theory/1_model.ipynb", tmp_path))
    before = nbformat.read(notebook, 4).cells

    def make(target):
        arguments = f"BIN={BIN}", "INSTALLED=", f"NB={notebook.name}"
        subprocess.run(["make", "-f", root / "Makefile", target, *arguments], cwd=tmp_path, check=True)

    make("text")
    text = tmp_path / "scratch.py"
    text.write_text(text.read_text("utf-8").replace("manual_seed(0)", "manual_seed(1)"), "utf-8")
    make("notebook")
    after = nbformat.read(notebook, 4).cells
    assert [old.id for old in before] == [new.id for new in after]
    assert [new.source.count("seed(1)") for old, new in zip(before, after, strict=True) if old != new] == [1]
