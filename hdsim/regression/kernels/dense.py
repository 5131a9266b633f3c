"""Small dense linear algebra for kernels, where a call to LAPACK would cost more than the work."""

import math
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from ...checks import Floats
from ...jit import kernel

# Sums may be reordered, which lets them be vectorised. NaN and infinity keep their meaning.
REORDER = {"reassoc", "contract"}


@kernel
def aligned(rows: int, columns: int) -> Floats:
    """An empty matrix that starts on a cache line, so that fewer vector loads and stores straddle two."""
    spare = np.empty(rows * columns + 8)
    skip = 8 - np.int64(spare.ctypes.data) // 8 % 8
    return spare[skip : skip + rows * columns].reshape(rows, columns)


@kernel(locals={"address": numba.types.voidptr})
def borrowed(array: NDArray[Any]) -> NDArray[Any]:
    """A view of a contiguous array that a caller keeps alive, as Python does with a kernel's arguments.

    Numba counts the references to each slice of an array, which can cost more than the arithmetic on it. It does
    not for this view, which is made from an address.
    """
    address: Any = array.ctypes.data
    view: NDArray[Any] = numba.carray(address, array.shape, array.dtype)
    return view


@kernel(fastmath=REORDER)
def dot(first: Floats, second: Floats) -> float:
    """The inner product over the length of `first`."""
    total = 0.0
    for i in range(first.size):
        total += first[i] * second[i]
    return total


@kernel(fastmath=REORDER)
def subtract_rows(target: Floats, rows: Floats, weights: Floats, count: int) -> None:
    """target -= weights[:count] @ rows[:count], four rows to a pass over `target`."""
    blocked = count - count % 4
    for i in range(0, blocked, 4):
        a, b, c, d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(target.size):
            target[j] -= a * rows[i, j] + b * rows[i + 1, j] + c * rows[i + 2, j] + d * rows[i + 3, j]
    for i in range(blocked, count):
        a = weights[i]
        for j in range(target.size):
            target[j] -= a * rows[i, j]


@kernel(fastmath=REORDER)
def multiply_rows(target: Floats, rows: Floats, vector: Floats, count: int) -> None:
    """target[:count] = rows[:count] @ vector, in the precision of the rows, four to a pass over `vector`."""
    blocked, zero = count - count % 4, rows.dtype.type(0)
    for i in range(0, blocked, 4):
        a = b = c = d = zero
        for j in range(vector.size):
            a += rows[i, j] * vector[j]
            b += rows[i + 1, j] * vector[j]
            c += rows[i + 2, j] * vector[j]
            d += rows[i + 3, j] * vector[j]
        target[i], target[i + 1], target[i + 2], target[i + 3] = a, b, c, d
    for i in range(blocked, count):
        a = zero
        for j in range(vector.size):
            a += rows[i, j] * vector[j]
        target[i] = a


@kernel(forceinline=True)
def _six(matrix: Floats, row: int, first: int, end: int) -> tuple[float, float, float, float, float, float]:
    """Six entries of a row, with zeros from column `end` on."""
    return (
        matrix[row, first],
        matrix[row, first + 1] if first + 1 < end else 0.0,
        matrix[row, first + 2] if first + 2 < end else 0.0,
        matrix[row, first + 3] if first + 3 < end else 0.0,
        matrix[row, first + 4] if first + 4 < end else 0.0,
        matrix[row, first + 5] if first + 5 < end else 0.0,
    )


@kernel(fastmath=REORDER)
def add_product(target: Floats, left: Floats, right: Floats, inner: int) -> None:
    """target += left[:, :inner] @ right[:inner], for 4, 8... rows: too few to repay the copy that BLAS makes.

    A tile of `left`, four by six, fills the 32 vector registers of a recent processor.
    """
    last = inner - 1
    for i in range(0, inner, 6):
        i1, i2, i3, i4, i5 = (
            min(i + 1, last),
            min(i + 2, last),
            min(i + 3, last),
            min(i + 4, last),
            min(i + 5, last),
        )
        for r in range(0, left.shape[0], 4):
            a0, a1, a2, a3, a4, a5 = _six(left, r, i, inner)
            b0, b1, b2, b3, b4, b5 = _six(left, r + 1, i, inner)
            c0, c1, c2, c3, c4, c5 = _six(left, r + 2, i, inner)
            d0, d1, d2, d3, d4, d5 = _six(left, r + 3, i, inner)
            for j in range(target.shape[1]):
                u, v, w = right[i, j], right[i1, j], right[i2, j]
                x, y, z = right[i3, j], right[i4, j], right[i5, j]
                target[r, j] += a0 * u + a1 * v + a2 * w + a3 * x + a4 * y + a5 * z
                target[r + 1, j] += b0 * u + b1 * v + b2 * w + b3 * x + b4 * y + b5 * z
                target[r + 2, j] += c0 * u + c1 * v + c2 * w + c3 * x + c4 * y + c5 * z
                target[r + 3, j] += d0 * u + d1 * v + d2 * w + d3 * x + d4 * y + d5 * z


@kernel(fastmath=REORDER)
def cholesky(matrix: Floats, work: Floats, floor: float) -> bool:
    """Overwrite the lower triangle with its Cholesky factor. `work` is as long as a row.

    Gives up, returning False, at a pivot that is not above `floor` times its diagonal entry.
    """
    size = matrix.shape[0]
    for j in range(size):
        multiply_rows(work, matrix[j:], matrix[j, :j], size - j)
        pivot = matrix[j, j] - work[0]
        if not pivot > floor * matrix[j, j]:
            return False
        scale = 1.0 / math.sqrt(pivot)
        for i in range(size - j):
            matrix[j + i, j] = (matrix[j + i, j] - work[i]) * scale
    return True


@kernel(fastmath=REORDER)
def cholesky_solve(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with (L L')^-1 vector."""
    size = factor.shape[0]
    for i in range(size):
        total = vector[i]
        for j in range(i):
            total -= factor[i, j] * vector[j]
        vector[i] = total / factor[i, i]
    for i in range(size - 1, -1, -1):
        value = vector[i] / factor[i, i]
        vector[i] = value
        for j in range(i):
            vector[j] -= value * factor[i, j]
