"""Arithmetic along the columns of a design, written so that the compiler can use vector instructions."""

import math

import numpy as np

from ....checks import Floats
from ....jit import kernel
from ...kernels.dense import REORDER, add_product, cholesky, dot, subtract_rows
from .layout import LANES, WIDE

SPAN_BYTES = 4608  # Nine runs of this length fit the nearest cache.
TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
LOG2_HIGH, LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # The first has 21 trailing zero bits.


@kernel(fastmath={"contract"})
def exp(x: float) -> float:
    """The exponential to a rounding error, or 0 below e^−708. The C library's takes one number at a time."""
    bounded = min(max(x, -708.0), 709.0)
    power = np.floor(bounded * (1 / math.log(2)) + 0.5)
    rest = bounded - power * LOG2_HIGH - power * LOG2_LOW
    total = 0.0
    for term in TAYLOR:
        total = total * rest + term
    total *= np.int64((np.int64(power) + 1023) << 52).view(np.float64)
    return 0.0 if x < -708.0 else total if x <= 709.0 else np.inf


@kernel(fastmath=REORDER)
def _tiles(target: Floats, columns: Floats, weights: Floats, start: np.uint64, end: np.uint64) -> None:
    """`gram` of some rows, in tiles of four by four. A tile at the edge repeats a column."""
    last, zero = len(columns) - 1, columns.dtype.type(0)
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for e in range(0, a + 1, 4):
            f, g, h = min(e + 1, last), min(e + 2, last), min(e + 3, last)
            ae = af = ag = ah = be = bf = bg = bh = ce = cf = cg = ch = de = df = dg = dh = zero
            for i in range(start, end):
                weight = weights[i]
                w, x, y, z = columns[e, i], columns[f, i], columns[g, i], columns[h, i]
                left = weight * columns[a, i]
                ae, af, ag, ah = ae + left * w, af + left * x, ag + left * y, ah + left * z
                left = weight * columns[b, i]
                be, bf, bg, bh = be + left * w, bf + left * x, bg + left * y, bh + left * z
                left = weight * columns[c, i]
                ce, cf, cg, ch = ce + left * w, cf + left * x, cg + left * y, ch + left * z
                left = weight * columns[d, i]
                de, df, dg, dh = de + left * w, df + left * x, dg + left * y, dh + left * z
            target[a, e], target[a, f], target[a, g], target[a, h] = ae, af, ag, ah
            target[b, e], target[b, f], target[b, g], target[b, h] = be, bf, bg, bh
            target[c, e], target[c, f], target[c, g], target[c, h] = ce, cf, cg, ch
            target[d, e], target[d, f], target[d, g], target[d, h] = de, df, dg, dh


@kernel(fastmath=REORDER)
def gram(target: Floats, columns: Floats, weights: Floats) -> None:
    """The lower triangle of X' diag(weights) X, in the precision of X.

    Many rows are taken in spans, so that the left columns of a tile stay in the cache.
    """
    p, n = columns.shape
    spans = n * columns.itemsize // SPAN_BYTES + 1
    length = n if spans == 1 else (n // (spans * LANES) + 1) * LANES
    _tiles(target, columns, weights, np.uint64(0), np.uint64(length))
    if spans > 1:
        part = np.empty((p, p))
        for low in range(length, n, length):
            _tiles(part, columns, weights, np.uint64(low), np.uint64(min(low + length, n)))
            for j in range(p):
                for k in range(j + 1):
                    target[j, k] += part[j, k]


@kernel(fastmath=REORDER)
def combine(target: Floats, columns: Floats, coefficients: Floats) -> None:
    """target = Xb in the precision of X, four columns to a pass."""
    last, kind = len(columns) - 1, columns.dtype.type
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        w, x = kind(coefficients[a]), kind(coefficients[b] if b > a else 0.0)
        y, z = kind(coefficients[c] if c > b else 0.0), kind(coefficients[d] if d > c else 0.0)
        for i in range(target.size):
            part = w * columns[a, i] + x * columns[b, i] + y * columns[c, i] + z * columns[d, i]
            target[i] = target[i] + part if a else part


@kernel(fastmath={"contract"})
def _small_cholesky(matrix: Floats, floor: float) -> bool:
    """`cholesky` without the views of rows, which for a few columns cost more than the arithmetic."""
    is_definite = True
    for j in range(len(matrix)):
        least, scale = floor * matrix[j, j], 0.0
        for i in range(j, len(matrix)):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if i == j:
                is_definite &= total > least
                scale = 1 / np.sqrt(total)
            matrix[i, j] = total * scale
    return is_definite


@kernel(forceinline=True)
def factor_of(matrix: Floats, spare: Floats, floor: float) -> bool:
    """`cholesky`, in the form that is quicker at this size."""
    return bool(_small_cholesky(matrix, floor) if len(matrix) < WIDE else cholesky(matrix, spare, floor))


@kernel(fastmath=REORDER)
def whiten(rows: Floats, factor: Floats) -> None:
    """Overwrite `rows` with L⁻¹ rows."""
    for j in range(len(rows)):
        subtract_rows(rows[j], rows, factor[j], j)
        scale = 1 / factor[j, j]
        for i in range(rows.shape[1]):
            rows[j, i] *= scale


@kernel
def mirror(matrix: Floats) -> None:
    """Copy the lower triangle to the upper."""
    for j in range(len(matrix)):
        for k in range(j):
            matrix[k, j] = matrix[j, k]


@kernel(fastmath=REORDER)
def invert(inverse: Floats, factor: Floats, spare: Floats) -> None:
    """inverse[:, :p] = (LL')⁻¹, from the last rows up, four to a pass over those below. `spare` is like the factor.

    L' times the inverse is lower triangular, with 1/L on its diagonal. So each row follows from the later ones.
    """
    p = len(factor)
    inverse.fill(0.0)
    for first in range((p - 1) // 4 * 4, -1, -4):
        end = min(first + 4, p)
        for j in range(first, end):
            for k in range(p - end):
                spare[j - first, k] = -factor[end + k, j]
        add_product(inverse[first:end], spare[:4], inverse[end:], p - end)
        for j in range(end - 1, first - 1, -1):
            scale, right = 1 / factor[j, j], inverse[j, end:p]
            for m in range(j + 1, end):
                for k in range(p - end):
                    right[k] -= factor[m, j] * inverse[m, end + k]
            for k in range(p - end):
                inverse[end + k, j] = right[k] = right[k] * scale
            for m in range(end - 1, j - 1, -1):
                total = dot(inverse[m, end:p], spare[j - first]) + scale * (m == j)
                for k in range(j + 1, end):
                    total -= factor[k, j] * inverse[m, k]
                inverse[j, m] = inverse[m, j] = total * scale


@kernel
def is_inflated(inverse: Floats, factor: Floats, limit: float) -> bool:
    """Whether some variance is `limit` times what its column would give alone, or is no positive number."""
    is_sound = True
    for j in range(len(factor)):
        is_sound &= 0 < inverse[j, j] * dot(factor[j, : j + 1], factor[j]) < limit
    return not is_sound
