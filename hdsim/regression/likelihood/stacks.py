"""Checks the arguments of a likelihood fit, and holds them as the stacks that the kernel takes."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Floats, Ints
from ...errors import InputError, NotApplicable
from ..arrays import common_batch, data_array, design_stack
from ..labels import by_row, labels_of
from .kernels.layout import COX, FIRTH, GAUSSIAN, LOGISTIC, POISSON

# Times that differ by under this share of their size, and of the range of all times, are one time.
TIED = 1e-10


class Stacks(NamedTuple):
    """Arrays with an entry for each replicate, or one that all share: X is (·, n, p) and the rest are (·, n).

    For the Cox model `y` marks the events, and `ranking` orders the rows as the kernel needs them.
    """

    X: Floats
    y: Floats
    weights: Floats
    offset: Floats
    time: Floats
    ranking: Ints

    def replicates(self, indices: Ints) -> "Stacks":
        """Some of the replicates. What all share is not copied."""
        return Stacks._make(stack[indices] if len(stack) > 1 else stack for stack in self)


def _per_row(name: str, values: Any, rows: Any, n: int) -> Floats:
    array = data_array(name, np.full(n, values) if np.isscalar(values) else by_row(name, values, rows), "n")
    if array.shape[-1] != n:
        raise InputError(
            f"{name} must have the {n} rows of X on its last axis, but its shape is {array.shape}"
        )
    return array


def _check_values(family: int, y: Floats, weights: Floats) -> None:
    if (least := weights.min()) < 0:
        raise InputError(f"weights must not be negative, but holds {least:g}")
    if family in (LOGISTIC, FIRTH) and (y.min() < 0 or y.max() > 1):
        raise InputError(
            f"y must lie between 0 and 1 in a logistic fit, but runs from {y.min():g} to {y.max():g}: "
            "give successes out of several trials as a share, with the trials as weights"
        )
    if family == POISSON and y.min() < 0:
        raise InputError(f"y must not be negative in a Poisson fit, but holds {y.min():g}")
    if family == COX and (other := y[(y != 0) & (y != 1)]).size:
        raise InputError(f"event must be 1 for an event and 0 for a censored time, but holds {other[0]:g}")


def _stack(array: Floats, shape: tuple[int, ...], axes: int) -> Floats:
    entry = array.shape[-axes:]
    is_whole = array.size == math.prod(entry) or array.shape[:-axes] == shape
    return (array if is_whole else np.broadcast_to(array, (*shape, *entry))).reshape(-1, *entry)


def _ranked(times: Floats, events: Floats) -> tuple[Floats, Ints]:
    """The times with ties made exact, and the rows from the last time to the first, the censored first in a tie.

    A time that was found as exit − entry carries rounding errors, which must not decide who is still at risk.
    """
    ordered = np.sort(times)
    gaps, span = np.diff(ordered), ordered[:, -1:] - ordered[:, :1]
    is_tied = (gaps > 0) & (gaps <= TIED * span)
    if is_tied.any():
        is_tied &= gaps <= TIED * np.abs(ordered[:, 1:])
        levels = np.cumsum(np.insert((gaps > 0) & ~is_tied, 0, False, axis=1), axis=1)
        order, times = np.argsort(times), np.empty(times.shape)
        np.put_along_axis(times, order, levels, axis=1)  # The fit uses only the order of the times.
    return times, np.lexsort(np.broadcast_arrays(events, -times))


def stacks_of(
    family: int,
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None,
    offset: ArrayLike | None,
    time: ArrayLike | None = None,
) -> tuple[Stacks, tuple[int, ...]]:
    """The checked data, and the shape to which their leading axes broadcast."""
    designs, shape = design_stack(X)
    n, p = designs.shape[-2:]
    given = {
        "event" if family == COX else "y": y,
        "weights": 1.0 if weights is None else weights,
        "offset": 0.0 if offset is None else offset,
        "time": time if family == COX else 0.0,
    }
    if np.isscalar(time) or (np.isscalar(y) and family != COX):
        raise InputError(
            f"{'time' if family == COX else 'y'} must have a value for each row of X, not just one"
        )
    arrays, others = [], "X"
    for name, values in given.items():
        arrays.append(_per_row(name, values, labels_of(X, -2), n))
        shape = common_batch(name, arrays[-1].shape[:-1], others, shape)
        others = "the other arguments"
    if 0 in shape:
        raise InputError(f"the data hold no replicate: their batch shape is {shape}")
    response, weight, shift, times = (_stack(array, shape, 1) for array in arrays)
    _check_values(family, response, weight)
    if n < (least := p + (family in (GAUSSIAN, COX))):
        raise NotApplicable(f"X has {p} columns, for which this fit needs at least {least} rows, not {n}")
    times, ranking = _ranked(times, response) if family == COX else (times, np.arange(n)[None])
    return Stacks(_stack(designs, shape, 2), response, weight, shift, times, ranking), shape
