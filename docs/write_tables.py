"""Writes the papers' figures and tables, from nbs/experiments/reproduction.toml, into reproduction.md."""

from pathlib import Path

from csdi_nb.reproduction.items import with_tables

page = Path(__file__).with_name("reproduction.md")
page.write_text(with_tables(page.read_text("utf-8")), "utf-8")
