"""Finds the families by looking in `families/`. A folder's name is its `kind`, and its modules have fixed names.

Their `__init__.py` is empty, so asking for `schema` or `verify` loads no NumPy, and only `train` loads scikit-learn.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

FAMILIES_FOLDER = Path(__file__).parent.parent / "families"


@cache
def kinds() -> tuple[str, ...]:
    return tuple(sorted(found.name for found in iter_modules([str(FAMILIES_FOLDER)]) if found.ispkg))


@cache
def family_module(kind: str, name: str) -> ModuleType | None:
    """None if there is no such family, or it has no such module."""
    path = f"kernelglass.families.{kind}.{name}"
    return import_module(path) if kind in kinds() and find_spec(path) else None


@cache
def family_modules(name: str) -> dict[str, ModuleType]:
    """By kind, for the families that have a module of this name."""
    found = {kind: family_module(kind, name) for kind in kinds()}
    return {kind: module for kind, module in found.items() if module is not None}
