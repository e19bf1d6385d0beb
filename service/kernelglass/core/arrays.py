"""Matrices that may be dense or sparse, and walking them in blocks of bounded size."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.checkpoints import checkpoint

Vector: TypeAlias = np.ndarray
Dense: TypeAlias = np.ndarray
Matrix: TypeAlias = Any  # Dense or csr_array

ROUNDOFF = 2.0**-53
BLOCK_VALUES = 2**20  # 8 MB of float64: a temporary array is never much larger
DIRECT_COST = 20  # a step done directly costs about this many multiply-adds inside a matrix product
NARROW = 256  # up to this width, sparse storage costs more time than it saves memory


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def dense(matrix: Matrix) -> Dense:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def widened(matrix: Matrix) -> Matrix:
    """Rows that are stored in float32, as the float64 that they are computed in. Give it a block, and not all."""
    return matrix.astype(np.float64) if matrix.dtype == np.float32 else matrix


def fits_float32(matrix: Matrix) -> bool:
    pieces = (entries(matrix[block]) for block in blocks(matrix.shape[0], row_size(matrix)))
    return matrix.dtype == np.float32 or all((piece.astype(np.float32) == piece).all() for piece in pieces)


def stored_like(points: Matrix, examples: Matrix) -> Matrix:
    return csr_array(points) if is_sparse(examples) else widened(dense(points))


def compact(matrix: Matrix) -> Matrix:
    """The matrix as float64, and sparse only where that saves much memory."""
    if is_sparse(matrix):
        rows, width = matrix.shape
        if width > NARROW and matrix.nnz * 8 < rows * width:
            matrix = csr_array(matrix, dtype=np.float64, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            return matrix
    return np.ascontiguousarray(dense(matrix), dtype=np.float64)


def entries(matrix: Matrix) -> np.ndarray:
    """The values that are stored: all of a dense matrix, the non-zeros of a sparse one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def with_entries(matrix: Matrix, values: np.ndarray) -> Matrix:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape) if is_sparse(matrix) else values


def all_finite(matrix: Matrix) -> bool:
    values = entries(matrix)
    return values.size == 0 or bool(np.isfinite(values.min()) and np.isfinite(values.max()))


def same_bytes(one: Matrix, other: Matrix) -> bool:
    """Whether two dense arrays could stand for each other in a file. NaN equals NaN, and 0 does not equal -0."""
    if is_sparse(one) or is_sparse(other):
        return False
    if (one.dtype, one.shape, np.isfortran(one)) != (other.dtype, other.shape, np.isfortran(other)):
        return False
    mine, theirs = one.ravel(order="A").view(np.uint8), other.ravel(order="A").view(np.uint8)
    return one is other or all(np.array_equal(mine[block], theirs[block]) for block in blocks(len(mine), 1))


def row_size(matrix: Matrix) -> int:
    """The values stored for an average row."""
    return matrix.nnz // max(matrix.shape[0], 1) + 1 if is_sparse(matrix) else matrix.shape[1]


def blocks(count: int, values_each: int, budget: int = BLOCK_VALUES) -> Iterator[slice]:
    """Slices of `count` rows, of about `budget` values each, with a checkpoint before each."""
    step = max(1, budget // max(values_each, 1))
    for start in range(0, count, step):
        checkpoint()
        yield slice(start, min(start + step, count))


def squared_norms(matrix: Matrix) -> Vector:
    if is_sparse(matrix):
        return with_entries(matrix, matrix.data**2).sum(axis=1)
    return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)


def largest_magnitudes(matrix: Matrix) -> Vector:
    """Each row's largest absolute value; NaN if it holds one."""
    if is_sparse(matrix):
        return with_entries(matrix, np.abs(matrix.data)).max(axis=1).toarray().ravel()
    return np.abs(matrix).max(axis=1)


def complete_rows(matrix: Matrix) -> Vector:
    """The positions of the rows that hold no NaN."""
    return np.flatnonzero(~np.isnan(largest_magnitudes(matrix)))


def divide_rows(matrix: Matrix, divisors: Vector) -> Matrix:
    """Rows with a divisor of 0 stay as they are."""
    divisors = np.where(divisors == 0, 1.0, divisors)
    if is_sparse(matrix):
        return with_entries(matrix, matrix.data / np.repeat(divisors, np.diff(matrix.indptr)))
    return matrix / divisors[:, None]


def unit_rows(matrix: Matrix) -> Matrix:
    matrix = widened(matrix)
    return divide_rows(matrix, np.sqrt(squared_norms(matrix)))


def rowwise_product(points: Matrix, others: Matrix) -> Dense:
    """`points @ others.T`, rounded the same for a row whatever batch it is in. BLAS does not promise that."""
    if isinstance(points, np.ndarray) and isinstance(others, np.ndarray):
        return np.einsum("md,nd->mn", np.ascontiguousarray(points), others)
    return np.ascontiguousarray(dense(others @ points.T).T)
