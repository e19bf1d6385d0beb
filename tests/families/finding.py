"""Finds what each family's folder here gives to the suites that all families share."""

from importlib import import_module
from pathlib import Path


def gathered(module, name):
    """The dictionaries called `name`, from every folder that has `module`, as one."""
    found = {}
    for path in sorted(Path(__file__).parent.glob(f"*/{module}.py")):
        own = getattr(import_module(f"tests.families.{path.parent.name}.{module}"), name)
        assert not own.keys() & found.keys(), f"{path} uses a name that another family has"
        found |= own
    return found
