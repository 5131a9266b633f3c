"""Checks a regression's arguments and lays a batch out so that a fixed design is held once."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Floats, Ints, finite_array, whole
from ..errors import InputError, NotApplicable
from .labels import Names, by_row, labels_of, matched

Part = tuple[Any, Any]  # An index into the layout of a batch.
# Products of four entries must neither overflow nor vanish.
LARGEST, SMALLEST = 1e60, 1e-60
MOST_DENSE = 2**27  # Entries of a sparse matrix that are written out: 1 GiB.
CONSTANT = (
    2e-15  # A column whose deviations are all under this share of its mean is constant but for rounding.
)


def numbers(name: str, values: Any) -> Floats:
    """Finite numbers from an array, a table or a sparse matrix. A fault in a table is traced to its column."""
    if hasattr(values, "toarray"):
        if math.prod(values.shape) > MOST_DENSE:
            raise InputError(
                f"{name} is a sparse matrix of shape {values.shape}. The estimators need it written out in full, "
                f"which they do up to {MOST_DENSE:,} entries: keep fewer rows or columns"
            )
        values = values.toarray()
    try:
        return finite_array(name, values)
    except InputError:
        if hasattr(values, "iloc") and values.ndim == 2:
            for label, column in values.items():
                finite_array(f"the column {label!r} of {name}", column)
        raise


def _is_plainly_safe(values: Any) -> bool:
    """Whether one pass shows finite numbers of a safe size: the largest square is between their mean and their sum."""
    is_plain = type(values) is np.ndarray and values.dtype == np.float64 and values.flags.c_contiguous
    return bool(is_plain and values.size * SMALLEST**2 < np.vdot(values, values) < LARGEST**2)


def data_array(name: str, values: ArrayLike, axes: str) -> Floats:
    """Finite numbers of a safe size, whose last axes are named by the letters of `axes` and are not empty."""
    is_safe = _is_plainly_safe(values)
    array = np.asarray(values) if is_safe else numbers(name, values)
    if array.ndim < len(axes) or 0 in array.shape[-len(axes) :]:
        raise InputError(f"{name} must have shape (..., {', '.join(axes)}) with some data, not {array.shape}")
    size = 0 if is_safe else max(array.max(initial=0.0), -array.min(initial=0.0))
    if size != 0 and not SMALLEST <= size <= LARGEST:
        raise InputError(f"{name} has values of size {size:.0e}: rescale it to between 1e-60 and 1e60")
    return array


def design_stack(X: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """The designs with every broadcast axis cut to length one, and the batch shape of `X` itself."""
    if type(X) is not np.ndarray:
        X = numbers("X", X)
    distinct = tuple(slice(1) if stride == 0 else slice(None) for stride in X.strides[:-2])
    return data_array("X", X[(*distinct, ...)], "np"), X.shape[:-2]


def common_batch(
    name: str, shape: tuple[int, ...], other: str, other_shape: tuple[int, ...]
) -> tuple[int, ...]:
    """The shape to which two arguments' batch axes broadcast."""
    try:
        return np.broadcast_shapes(shape, other_shape)
    except ValueError:
        raise InputError(f"{name} is a batch of shape {shape}, but {other} of shape {other_shape}") from None


@dataclass(frozen=True)
class Batch:
    """`X` is (designs, n, p) and `y` is (designs, responses, n), where one of the two counts is 1.

    `shape` is the caller's batch shape. Solvers return arrays that start with (designs, responses).
    """

    X: Floats
    y: Floats
    shape: tuple[int, ...]

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike) -> "Batch":
        """Check the data and broadcast their leading axes."""
        designs, leading = design_stack(X)
        responses = data_array("y", by_row("y", y, labels_of(X, -2)), "n")
        n, p = designs.shape[-2:]
        if responses.shape[-1] != n:
            raise InputError(
                f"y must have the {n} rows of X on its last axis, but its shape is {responses.shape}"
            )
        shape = common_batch("y", responses.shape[:-1], "X", leading)
        responses = np.broadcast_to(responses, (*shape, n))
        if 0 in shape:
            raise InputError(f"X and y hold no replicate: their batch shape is {shape}")
        if designs.size == n * p:
            return cls(designs.reshape(1, n, p), responses.reshape(1, -1, n), shape)
        return cls(
            np.broadcast_to(designs, (*shape, n, p)).reshape(-1, n, p), responses.reshape(-1, 1, n), shape
        )

    @property
    def n(self) -> int:
        return self.X.shape[1]

    @property
    def p(self) -> int:
        return self.X.shape[2]

    @property
    def layout(self) -> tuple[int, int]:
        """(designs, responses)."""
        return self.y.shape[0], self.y.shape[1]

    @property
    def axis(self) -> int:
        """The axis of the layout along which the replicates lie."""
        return int(len(self.X) == 1)

    def parts(self, size: int) -> list[Part]:
        """Indices into the layout that take `size` replicates at a time."""
        return [self.index(slice(start, start + size)) for start in range(0, self.layout[self.axis], size)]

    def index(self, replicates: Any) -> Part:
        """The index into the layout for a slice, a mask or a list of replicates."""
        return (slice(None), replicates) if self.axis else (replicates, slice(None))

    def part(self, index: Part) -> "Batch":
        """Those replicates, as a batch whose shape is its layout."""
        y = self.y[index]
        return Batch(self.X[index[0]], y, y.shape[:2])

    def restore(self, result: NDArray[Any]) -> NDArray[Any]:
        """A solver's result with the caller's batch axes."""
        return result.reshape((*self.shape, *result.shape[2:]))

    def spread(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """A vector, or one for each replicate, as (designs, responses, length)."""
        length = values.shape[-1]
        try:
            return np.broadcast_to(values, (*self.shape, length)).reshape(*self.layout, length)
        except ValueError:
            message = (
                f"{name} is given for a batch of shape {values.shape[:-1]}, but the data's is {self.shape}"
            )
            raise InputError(message) from None

    def penalty(self, penalty: ArrayLike) -> Floats:
        """A number, or one for each replicate, as a path of length one."""
        return self.spread("penalty", non_negative("penalty", penalty)[..., None])

    def penalties(self, penalties: ArrayLike, name: str = "penalties") -> Floats:
        """A list, or one for each replicate, as (designs, responses, length)."""
        return self.spread(name, penalty_list(name, penalties))

    def counts(self, name: str, values: ArrayLike | None) -> Ints:
        """Numbers of components or of columns. None stands for all from 0 to min(n, p)."""
        most = min(self.n, self.p)
        if values is None:
            return np.arange(most + 1)
        listed = np.atleast_1d(np.asarray(values, dtype=object))
        if listed.ndim > 1 or listed.size == 0:
            raise InputError(f"{name} must be a list of whole numbers, not of shape {listed.shape}")
        counts = [whole(name, value, at_least=0) for value in listed]
        require_rank(name, max(counts), most)
        return np.array(counts)

    def triangular(self) -> "Batch":
        """R and Q'y, for X = QR. Their RSS differs from that of X and y by a constant."""
        basis, factor = np.linalg.qr(self.X)
        return Batch(factor, self.y @ basis, self.shape)

    def rss(self, coefficients: Floats) -> Floats:
        """|y - X b|^2 for paths of coefficients (designs, responses, length, p)."""
        fitted = times(coefficients, self.X.mT)
        fitted -= self.y[:, :, None]
        return squared_norms(fitted)


def times(paths: Floats, matrices: Floats) -> Floats:
    """(designs, responses, length, a) by (designs, a, b), as one matrix product for each design."""
    designs, responses, length, inner = paths.shape
    product = paths.reshape(designs, responses * length, inner) @ matrices
    return product.reshape(designs, responses, length, matrices.shape[-1])


def squared_norms(vectors: Floats) -> Floats:
    """Sums of squares along the last axis."""
    return np.einsum("...i,...i->...", vectors, vectors)


def centre(values: Floats, axis: int) -> tuple[Floats, Floats]:
    """Deviations and means along an axis. The deviations of a constant are exactly zero."""
    first = values.take([0], axis)
    deviations = values - first
    shift = deviations.mean(axis, keepdims=True)
    deviations -= shift
    return deviations, first + shift


def centre_columns(X: Floats) -> tuple[Floats, Floats]:
    """`centre` for X (designs, n, p). A column that varies by rounding alone, as a sum of shares does, is constant."""
    deviations, means = centre(X, axis=1)
    noise = CONSTANT * np.abs(means[:, 0])
    if (suspect := np.abs(deviations[:, 0]) < noise).any():
        suspect[suspect] = np.abs(deviations.mT[suspect]).max(axis=-1) < noise[suspect]
        deviations.mT[suspect] = 0.0
    return deviations, means


def non_negative(name: str, values: ArrayLike) -> Floats:
    """Finite numbers, none below zero."""
    array = finite_array(name, values)
    if (array < 0).any():
        raise InputError(f"{name} must not be negative, but holds {array.min():g}")
    return array


def penalty_list(name: str, values: ArrayLike) -> Floats:
    """At least one penalty along the last axis."""
    array = np.atleast_1d(non_negative(name, values))
    if array.shape[-1] == 0:
        raise InputError(f"{name} is empty")
    return array


def refuse(unfit: ArrayLike, message: str) -> None:
    """Raise if any replicate is `unfit`.

    `NotApplicable` speaks for a whole batch. Given a plain `InputError`, a study goes on with the other replicates.
    """
    marks = np.asarray(unfit)
    if marks.all():
        raise NotApplicable(message)
    if marks.any():
        raise InputError(f"{message} (in {marks.sum()} of {marks.size} replicates)")


def require_rank(name: str, wanted: int, ranks: Ints | int) -> None:
    """Refuse more components or columns than the data can give."""
    if wanted > (least := ranks if isinstance(ranks, int) else ranks.min()):
        refuse(wanted > ranks, f"{name} is {wanted}, but the rank of X is at most {least}")


def rows_for(fitted: Floats, values: ArrayLike, columns: Names, name: str = "X") -> Floats:
    """New rows (..., m, p), checked against a fitted vector (..., p) and matched to its `columns`."""
    rows = data_array(name, matched(name, values, columns, "column"), "mp")
    batches = zip(rows.shape[-3::-1], fitted.shape[-2::-1], strict=False)
    if rows.shape[-1] != fitted.shape[-1] or any(1 != new != old != 1 for new, old in batches):
        raise InputError(f"{name} has shape {rows.shape}, which does not suit a fit of shape {fitted.shape}")
    return rows
