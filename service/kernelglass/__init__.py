"""A model server that shows its work.

The public interface is `__version__` and the names in `__all__`: here, in `kernelglass.errors` and in
`kernelglass.results`. Every other module is private and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernelglass.errors import KernelglassError

if TYPE_CHECKING:
    from kernelglass.api import LoadedModel, Published, gram, load, publish
    from kernelglass.client import Client, verify
    from kernelglass.evaluating import Evaluation, evaluate
    from kernelglass.web.factory import create_app

__version__ = "0.3.0"
__all__ = [
    "Client",
    "Evaluation",
    "KernelglassError",
    "LoadedModel",
    "Published",
    "create_app",
    "evaluate",
    "gram",
    "load",
    "publish",
    "verify",
]

# Imported on first use, so that the command line can set BLAS's thread count before NumPy loads,
# and a program that only calls a server never loads it.
_HOMES = {
    "Client": "client",
    "Evaluation": "evaluating",
    "LoadedModel": "api",
    "Published": "api",
    "create_app": "web.factory",
    "evaluate": "evaluating",
    "gram": "api",
    "load": "api",
    "publish": "api",
    "verify": "client",
}


def __getattr__(name: str) -> Any:
    if name == "results":
        return import_module("kernelglass.results")
    if name not in _HOMES:
        raise AttributeError(f"module 'kernelglass' has no attribute {name!r}")
    return getattr(import_module(f"kernelglass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", "errors", "results"]
