"""Builds the book: `python docs/build_site.py FOLDER`. No notebook is run.

It uses Zensical, since Quarto has no wheel for pip.
"""

import ast
import html
import inspect
import re
import shutil
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import yaml
from latex2mathml.converter import convert
from nbconvert import MarkdownExporter

import csdi_nb as cs
from csdi_nb import jacobian
from csdi_nb.engine.studies.notebooks import experiments
from csdi_nb.engine.train.registry import registry

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"\]\((?!http)([\w./-]+\.\w+)(#[\w-]+)?\)")
PAPERS = {"jacobian": "The penalty's code", "csdi": "CSDI's code", "cxvae": "CxVAE's code"}
EXPORTER = MarkdownExporter(
    config={"NbConvertBase": {"display_data_priority": ["image/png", "image/jpeg", "text/plain"]}}
)


def write_page(text: str, source: Path, stage: Path) -> None:
    "Stage the page made from `source`, with every figure and table that it links to."

    def linked(found: re.Match[str]) -> str:
        file = (source.parent / found[1]).resolve()
        if file.is_file() and file.suffix not in (".md", ".ipynb"):
            (copy := stage / file.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        return f"]({re.sub(r'[.]ipynb$', '.md', found[1])}{found[2] or ''})"

    page = (stage / source.relative_to(ROOT)).with_suffix(".md")
    page.parent.mkdir(parents=True, exist_ok=True)
    text = re.sub(r"^((?!- |\d+\. |\s).+\n)(?=- |1\. )", r"\1\n", text, flags=re.M)  # a gap before a list
    page.write_text(LINK.sub(linked, text), "utf-8")


def _fold_title(source: str, outputs: list[Any]) -> str:
    "What a cell is, if it only imports or only draws; otherwise nothing."
    if all(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.parse(source).body):
        return "Imports"
    drawn = outputs and all(any(kind.startswith("image") for kind in o.get("data", ())) for o in outputs)
    plots = re.search(r"\b(plt|sns)\.|write_figure|diagram\(", source)
    return "Plotting code" if drawn and plots and not re.search(r"\bassert|\bfit\(", source) else ""


def _folded(cell: Any) -> list[Any]:
    "The cell or, if a reader can do without its code, that code folded away and then the cell's outputs."
    if cell.cell_type != "code" or not (title := _fold_title(cell.source, cell.outputs)):
        return [cell]
    text = f'<details markdown="1"><summary>{title}</summary>\n\n```python\n{cell.source}\n```\n\n</details>'
    cell.metadata["transient"] = {"remove_source": True}
    return [nbformat.v4.new_markdown_cell(text), cell]


def write_notebook(source: Path, stage: Path) -> None:
    notebook = nbformat.reader.reads(source.read_text("utf-8"))
    for cell in notebook.cells:
        cell.source = re.sub(r"^#\|.*\n*", "", cell.source, flags=re.M)
        if cell.cell_type == "code":  # without progress bars
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    notebook.cells = [part for cell in notebook.cells if cell.source for part in _folded(cell)]
    notebook.metadata.language_info = {"name": "python"}
    text, resources = EXPORTER.from_notebook_node(notebook, {"unique_key": source.stem})
    write_page(text, source, stage)
    for name, content in resources["outputs"].items():
        (stage / source.relative_to(ROOT)).with_name(name).write_bytes(content)


def api() -> Iterator[str]:
    "The reference, from the docstrings."
    yield "# API reference"
    owners: dict[str, Any] = {"cs": cs, "cs.data": cs.data, "cs.plots": cs.plots, "cs.jacobian": jacobian}
    owners |= {"cs.jobs": cs.jobs, "model": cs.Model}
    for prefix, owner in owners.items():
        yield f"## {prefix}"
        members = {name: getattr(owner, name) for name in getattr(owner, "__all__", dir(owner))}
        if owner is cs.Model:
            registry()  # which loads every subject's capabilities
            members |= {name: vars(kind)[name] for name, kind in owner.providers.items()}
        for name, member in members.items():
            if name[0] != "_" and callable(member) and member.__doc__:
                arguments = inspect.signature(member).parameters.values()
                plain = [p.replace(annotation=p.empty) for p in arguments if p.name != "self"]
                source = member.__module__.removeprefix("csdi_nb.").replace(".", "/")
                yield f"### {prefix}.{name}"
                yield f"```python\n{name}{inspect.Signature(plain)}\n```"
                yield f"```text\n{inspect.getdoc(member)}\n```\n\n[Source](../nbs/{source}.ipynb)"


def contents(folder: Path, listed: str) -> list[Any]:
    "The notebooks below `folder` that the table of contents has not `listed`."
    found: list[Any] = []
    for path in sorted(folder.iterdir(), key=lambda p: (p.is_dir(), p.name)):
        page = path.relative_to(ROOT).with_suffix(".md").as_posix()
        if path.suffix == ".ipynb" and page not in listed:
            found.append({path.stem: page})
        elif path.is_dir() and not path.name.startswith(".") and (inner := contents(path, listed)):
            found.append({path.name: inner})
    return found


def in_order(folder: str) -> list[str]:
    "A subject's front page, and the notebooks that it lists."
    listed = re.findall(
        r"^\d+\. .*?\]\(([\w/]+)\.ipynb", (ROOT / "nbs" / folder / "README.md").read_text("utf-8"), re.M
    )
    return [f"nbs/{folder}/{name}.md" for name in ("README", *listed)]


def _letter(found: re.Match[str]) -> str:
    "Browsers ignore MathML's fonts, and draw Unicode's own letters instead."
    font, letter = {"bb": "DOUBLE-STRUCK", "cal": "SCRIPT"}[found[1]], found[2] or found[3]
    try:
        return unicodedata.lookup(f"MATHEMATICAL {font} CAPITAL {letter}")
    except KeyError:  # a few, such as the reals, are in an older block
        return unicodedata.lookup(f"{font} CAPITAL {letter}")


def with_mathml(page: str) -> str:
    "Formulas as MathML, which browsers draw with no script and no connection."

    def formula(found: re.Match[str]) -> str:
        tex = re.sub(r"\\[bB]ig(?=\\\|)", "", html.unescape(found[2])).replace(r"\arg", r"\operatorname{arg}")
        tex = re.sub(r"\\math(bb|cal)(?: ([A-Z])|\{([A-Z])\})", _letter, tex)
        mathml = convert(tex, display="block" if found[1] == "div" else "inline")
        return f'<{found[1]} class="formula">{mathml}</{found[1]}>'

    return re.sub(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', formula, page, flags=re.S)


def main(out: Path) -> None:
    with TemporaryDirectory() as name:
        stage = Path(name, "pages")
        for source in [
            ROOT / "README.md",
            ROOT / "CHANGELOG.md",
            ROOT / "data/README.md",
            *ROOT.glob("docs/*.md"),
            *ROOT.glob("nbs/*/README.md"),
        ]:
            write_page(source.read_text("utf-8"), source, stage)
        for source in ROOT.glob("nbs/**/*.ipynb"):
            if ".ipynb_checkpoints" not in source.parts:
                write_notebook(source, stage)
        write_page("\n\n".join(api()), ROOT / "docs/api.md", stage)
        shutil.copy(ROOT / "docs/site.css", stage)
        config = yaml.safe_load((ROOT / "docs/site.yml").read_text("utf-8")) | {"docs_dir": "pages"}
        parts = {title: pages for part in config["nav"] for title, pages in part.items()}
        for subject, some in groupby(experiments().items(), lambda item: item[1].subject):
            pages = [{title: f"nbs/experiments/{title}.md"} for title, _ in some]
            parts["Reproduction"].append({f"Experiments: {subject}": pages})
        parts["Methods"] += [{title: in_order(folder)} for folder, title in PAPERS.items()]
        parts["Reference"].append({"Library": contents(ROOT / "nbs", str(config["nav"]))})
        Path(name, "mkdocs.yml").write_text(yaml.safe_dump(config), "utf-8")
        subprocess.run([sys.executable, "-m", "zensical", "build"], cwd=name, check=True)
        for page in Path(name, "site").rglob("*.html"):
            page.write_text(with_mathml(page.read_text("utf-8")), "utf-8")
        shutil.copytree(Path(name, "site"), out, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
