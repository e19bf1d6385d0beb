"""Training strings, trees or graphs as a kernel reads them, and their matrix of kernel values."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, blocks
from kernelglass.core.quoting import listed
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.rows import as_list, is_bare_graph, is_frame
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.structure_checking import StructureChecker
from kernelglass.numerics.structured import kernel_from
from kernelglass.numerics.structured.kernel import KernelOptionError, StructuredKernel


class Examples(NamedTuple):
    kernel: StructuredKernel  # fitted to them
    feature: Feature
    named: bool
    items: list[Any]


@contextmanager
def blaming_the_kernel() -> Iterator[None]:
    """An option may turn out to be too large only when the examples are indexed."""
    try:
        yield
    except KernelOptionError as error:
        raise InvalidInputError([Fault(None, "kernel", str(error))]) from None


@blaming_the_kernel()
def read_examples(options: Any, data: Any) -> Examples:
    kernel = kernel_from(options)
    items = _items(kernel, data)
    fitted = kernel.fitted_to(items)
    return Examples(fitted, *_feature_of(kernel, data), items if fitted is kernel else _items(fitted, data))


@blaming_the_kernel()
def kernel_matrix(options: Any, rows: Any, columns: Any = None) -> Dense:
    kernel, _, _, examples = read_examples(options, rows if columns is None else columns)
    items = examples if columns is None else _items(kernel, rows)
    try:
        matrix = np.empty((len(items), len(examples)))
    except MemoryError:
        size = f"{len(items):,} by {len(examples):,} values takes {8e-9 * len(items) * len(examples):,.1f} GB"
        raise InvalidInputError(f"a matrix of {size}, which does not fit in memory. Use fewer rows.") from None
    index = kernel.index(examples)
    for block in blocks(*matrix.shape):
        matrix[block] = index.values(items[block])
    return matrix


def _items(kernel: StructuredKernel, data: Any) -> list[Any]:
    feature, named = _feature_of(kernel, data)
    return StructureChecker(feature, named, kernel).read(as_list(data, (feature,))).texts


def _feature_of(kernel: StructuredKernel, data: Any) -> tuple[Feature, bool]:
    """It is named after the data's column, or else after its type."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    if is_frame(data):
        names = list(data.columns)
    else:
        names = list(first) if isinstance(first, Mapping) and not is_bare_graph(first) else [getattr(data, "name", 0)]
    if len(names) != 1:
        raise InvalidInputError(f"the data has the columns {listed(names)}. Give only the one with the {kernel.type}s.")
    named = isinstance(names[0], str) and bool(names[0])
    return Feature(names[0] if named else kernel.type, kernel.type), named
