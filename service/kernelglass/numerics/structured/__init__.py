"""Kernels over strings, trees and graphs, by name. `kernel.py` says what each of them gives."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from kernelglass.numerics.structured.graphs.shortest_path import ShortestPath
from kernelglass.numerics.structured.graphs.weisfeiler_lehman import WeisfeilerLehman
from kernelglass.numerics.structured.kernel import KernelOptionError, StructuredKernel
from kernelglass.numerics.structured.strings.mismatch import Mismatch
from kernelglass.numerics.structured.strings.spectrum import Spectrum
from kernelglass.numerics.structured.strings.subsequence import Subsequence
from kernelglass.numerics.structured.strings.weighted_degree import WeightedDegree
from kernelglass.numerics.structured.trees.subset_tree import SubsetTree
from kernelglass.numerics.structured.trees.subtree import Subtree

_CLASSES: list[type[StructuredKernel]] = [
    Spectrum,
    Mismatch,
    Subsequence,
    WeightedDegree,
    SubsetTree,
    Subtree,
    WeisfeilerLehman,
    ShortestPath,
]
KERNELS = {kernel.name: kernel for kernel in _CLASSES}


def kernel_from(given: Any) -> StructuredKernel:
    """The kernel for a name, or for a dict such as {"name": "spectrum", "length": 4}."""
    if isinstance(given, str):
        given = {"name": given}
    if not isinstance(given, Mapping) or "name" not in given:
        raise KernelOptionError('A kernel is a dict with a name, such as {"name": "spectrum", "length": 4}.')
    options = {key: value.item() if isinstance(value, np.generic) else value for key, value in given.items()}
    name = options.pop("name")
    if not isinstance(name, str) or name not in KERNELS:
        raise KernelOptionError(f"There is no kernel {name!r}. Choose one of {', '.join(KERNELS)}.")
    chosen = KERNELS[name]
    known = [field.name for field in fields(chosen)]  # type: ignore[arg-type]
    for option in options:
        if option not in known:
            raise KernelOptionError(f"The kernel {name} has no option {option!r}. It has {', '.join(known)}.")
    kernel = chosen(**{"normalize": True, **chosen.defaults, **options})
    if not isinstance(kernel.normalize, bool):
        raise KernelOptionError(f"The option normalize must be true or false, not {kernel.normalize!r}.")
    kernel.check_options()
    return kernel
