"""A call that a release took is still taken. Never regenerate the files in `released/`; add new ones."""

import json
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest
from interface import arguments, experiments

RELEASES = sorted((Path(__file__).parent / "released").glob("*.json"))


def still_taken(old, new):
    """Whether every call of the arguments `old` fits `new`."""
    positional = old[: old.index("*")] if "*" in old else old
    in_order = [a.rstrip("=") for a in new[: len(positional)]] == [a.rstrip("=") for a in positional]
    kept = all(a in new or f"{a}=" in new for a in old if a != "*")
    return in_order and kept and all(a in old or a.endswith("=") or a in ("*", "**", "...") for a in new)


@pytest.mark.parametrize(
    ("new", "taken"),
    [
        ("a b= * c=", True),
        ("a= b= d= c=", True),
        ("b= a * c=", False),
        ("a b * c=", False),
        ("a b= * c= d", False),
        ("a b=", False),
        ("a * b= c=", False),
    ],
)
def test_the_rule_tells_additions_from_breaks(new, taken):
    assert still_taken(["a", "b=", "*", "c="], new.split()) == taken


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_released_names_and_parameters_remain(release):
    released = json.loads(release.read_bytes())
    for key, signature in released["names"].items():
        module, name = key.split(":")
        value = reduce(getattr, name.split("."), import_module(module))
        assert signature is None or still_taken(signature.split(), arguments(value)), key
    assert released["experiments"].items() <= experiments().items()


def test_an_old_module_does_not_shadow_the_function_of_its_name():
    script = """
import csdi_nb as cs
from csdi_nb.data.table import Table
from csdi_nb.data.synthetic import *
import csdi_nb.data.image_folder, csdi_nb.data.teapots
assert all(map(callable, [cs.data.table, cs.data.image_folder, cs.data.synthetic, cs.data.teapots]))
assert isinstance(synthetic(n=5), Table)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
