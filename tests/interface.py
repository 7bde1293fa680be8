"""The package's public interface as plain data. Run in a checkout of a release, it prints that release's."""

import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path

import csdi_nb
from csdi_nb.studies.parameters import declared


def arguments(function):
    """Such as ['data', 'seed=', '*', 'device=', '**']: an equals sign marks a default."""
    found = []
    for p in inspect.signature(function).parameters.values():
        if p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) and "*" not in found:
            found.append("*")
        stars = {p.VAR_POSITIONAL: "...", p.VAR_KEYWORD: "**"}
        found.append(stars.get(p.kind, p.name + "=" * (p.default is not p.empty)))
    return found


def is_ours(value):
    return (inspect.isfunction(value) or inspect.isclass(value)) and value.__module__.startswith("csdi_nb")


def describe(name, value):
    yield name, " ".join(arguments(value)) if is_ours(value) else None
    if is_ours(value) and inspect.isclass(value):
        for member in (member for member in vars(value) if not member.startswith("_")):
            method = getattr(value, member)
            yield f"{name}.{member}", " ".join(arguments(method)) if is_ours(method) else None


def interface():
    modules = ["csdi_nb", *(found.name for found in pkgutil.walk_packages(csdi_nb.__path__, "csdi_nb."))]
    names = {
        key: signature
        for module in map(import_module, modules)
        for name in getattr(module, "__all__", ())
        for key, signature in describe(f"{module.__name__}:{name}", getattr(module, name))
    }
    return {"names": names, "experiments": experiments()}


def experiments():
    found = {}
    for path in sorted(Path(csdi_nb.__file__).parents[1].glob("nbs/experiments/*.ipynb")):
        cells = json.loads(path.read_bytes())["cells"]
        (source,) = ("".join(c["source"]) for c in cells if "parameters" in c["metadata"].get("tags", []))
        found |= {f"{path.stem}:{name}": parameter.type for name, parameter in declared(source).items()}
    return found


if __name__ == "__main__":
    print(json.dumps(interface(), indent=0))
