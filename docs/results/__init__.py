"""The manual's measured numbers, written from the published results in figures/.

A page marks a passage with `<!-- results: NAME -->` and `<!-- end -->`. The function NAME writes it.
"""

import inspect
import re
from collections.abc import Callable
from pathlib import Path

from . import costs, csdi, cxvae, papers, pictures, tables
from .tools import ROOT

PAGES: list[Path] = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MARKED = re.compile(r"(?<=<!-- results: )(\w+) -->\n.*?(?=<!-- end -->)", re.S)
PASSAGES: dict[str, Callable[[], str]] = {
    name: function
    for module in (costs, csdi, cxvae, papers, pictures, tables)
    for name, function in vars(module).items()
    if inspect.isfunction(function) and function.__module__ == module.__name__ and name[0] != "_"
}


def rewritten(page: str) -> str:
    "The text of a `page`, with each marked passage written afresh."
    return MARKED.sub(lambda found: f"{found[1]} -->\n\n{PASSAGES[found[1]]().strip()}\n\n", page)
