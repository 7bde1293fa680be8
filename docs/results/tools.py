"""Reading results, and writing them as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from csdi_nb.engine.studies.records import Record

Table = Any  # a DataFrame or a Series, whose cells' types only the file knows
ROOT = Path(__file__).parents[2]


def read(name: str) -> Table:
    "The published table `name`, such as generic/quick/runs."
    return pd.read_csv(ROOT / "figures" / f"{name}.csv")


def read_parts(name: str, table: str, keys: Sequence[str]) -> Table:
    """One `table` from the folder `name`, such as generic/quick, and from those whose names start so.

    The column `folder` says where each row is from. Rows that agree in `keys` are one run, which stands once.
    """
    home = ROOT / "figures"
    folders = [place.relative_to(home).as_posix() for place in sorted(home.glob(f"{name}*"))]
    rows = pd.concat(read(f"{folder}/{table}").assign(folder=folder) for folder in folders)
    return rows.drop_duplicates(keys).sort_values([*keys])


def number(value: float, digits: int = 2) -> str:
    "With so many decimals. A missing value is left empty."
    return "" if pd.isna(value) else f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")


def listed(values: Iterable[float], digits: int = 2, between: str = ", ") -> str:
    return between.join(number(value, digits) for value in values)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def excerpt(
    frame: Table,
    corner: str,
    rows: Mapping[Any, str],
    columns: Mapping[Any, str],
    digits: int = 2,
) -> str:
    "Some `rows` and `columns` of a frame of numbers, each under a new title."
    body = (
        [title, *(number(frame.loc[row, column], digits) for column in columns)]
        for row, title in rows.items()
    )
    return markdown([corner, *columns.values()], body)


def _seeds(seeds: list[int]) -> str:
    if len(seeds) > 2 and seeds == [*range(seeds[0], seeds[-1] + 1)]:
        return f"seeds {seeds[0]} to {seeds[-1]}"
    *others, last = map(str, seeds)
    return f"seeds {', '.join(others)} and {last}" if others else f"seed {last}"


def source(*folders: str) -> str:
    "A caption that says what made the results in some `folders` of figures/, and whether they are current."
    records = [Record.of(ROOT / "figures" / name) for name in folders]
    seeds: dict[tuple[str, str], set[int]] = {}
    for r in records:
        seeds.setdefault((r.experiment, r.preset), set()).update(r.seeds)
    runs = " and ".join(
        f"[`{name}`](../nbs/experiments/{name}.ipynb) (`{preset}`, {_seeds(sorted(own))})"
        for (name, preset), own in seeds.items()
    )
    hardware = "; ".join(dict.fromkeys(r.hardware.partition(", torch")[0] for r in records))
    age = "" if all(r.is_current() for r in records) else ", with older code"
    return f"*From {runs} on a {hardware}{age}.*"
