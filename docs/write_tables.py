"""Writes the published results into the README and the manual."""

from results import PAGES, rewritten

for page in PAGES:
    page.write_text(rewritten(page.read_text("utf-8")), "utf-8")
