"""A user's statistic on resamples, in chunks of bounded size, and the default statistics."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..checks import Floats, Ints
from ..errors import InputError
from .compiled import ResampleLoop, is_compiled
from .draws import KEEP, Draws, Piece, Pooled

CHUNK = 2**16  # Numbers resampled at once. They stay in the processor's cache.
HELD = 2**18  # Values of the statistic held at once, unless one replicate needs more.
# A value ties with the observed one within these shares of that one's size, and of the spread of the resamples.
OF_SIZE, OF_SPREAD = 1e-14, 1e-9
# An observed value under this share of the spread may be 0 but for rounding, or truly small. To tell which, the data
# are changed by about NUDGE of themselves, and a tie is then within OF_RESPONSE of what that does to the statistic.
SMALL, NUDGE, OF_RESPONSE = 1e-3, 1e-5, 1e-4
# So many resamples are computed alone and together, and may differ by this share of their range.
COMPARED, OF_RANGE = 8, 1e-3


def mean(x: Floats, y: Floats | None = None) -> Floats:
    """The mean, or the difference of two means."""
    own = np.einsum("ij...->i...", x) / x.shape[1]  # On short rows, this is faster than x.mean(axis=1).
    return np.asarray(own if y is None else own - mean(y))


def se_of_mean(x: Floats, y: Floats | None = None, *, paired: bool) -> Floats:
    """The usual standard error of `mean`."""
    samples = [x] if y is None else [x - y] if paired else [x, y]
    # Less its first value, a constant sample is exactly zero.
    return np.sqrt(sum((one - one[:, :1]).var(axis=1, ddof=1) / one.shape[1] for one in samples))


def correlation(x: Floats, y: Floats) -> Floats:
    """Pearson's correlation."""
    x, y = x - x[:, :1], y - y[:, :1]
    x, y = x - mean(x)[:, None], y - mean(y)[:, None]
    return np.asarray(mean(x * y) / np.sqrt(mean(x * x)) / np.sqrt(mean(y * y)))


def default_statistic(samples: int, of_order: bool = False) -> Callable[..., Floats]:
    if samples > 2 or (of_order and samples == 1):
        raise InputError(
            f"statistic is missing: there is no default for {samples} sample{'s' * (samples > 1)} here"
        )
    return correlation if of_order else mean


def _with_axis(name: str, function: Any, samples: int) -> Any:
    """The function, told the axis of the observations if it asks for one that no `partial` has fixed."""
    if not callable(function):
        raise InputError(
            f"{name} must be a function, such as numpy.median or in a spec {{_target_: numpy.median}}, "
            f"not {function!r}"
        )
    try:
        signature = inspect.signature(function)
    except ValueError:  # Functions written in C may have no signature.
        return function
    is_told = is_compiled(function) or "axis" in getattr(function, "keywords", ())
    axis = {"axis": 1} if "axis" in signature.parameters and not is_told else {}
    try:
        signature.bind(*range(samples), **axis)
    except TypeError as error:
        raise InputError(
            f"{name} must take one argument for each of the {samples} samples: {error}"
        ) from None
    return functools.partial(function, **axis) if axis else function


class Statistic:
    """A statistic, and its `observed` value on each replicate. `name` is the argument that gave it."""

    def __init__(self, name: str, function: Any, pool: Pooled) -> None:
        self.name, self.function = name, _with_axis(name, function, len(pool.arrays))
        self._samples = pool.arrays
        self.shape: tuple[int, ...] | None = None
        kept, rows = Draws(pool, KEEP), np.arange(len(pool.values))
        self.loop = (
            ResampleLoop(name, function, kept.pieces(rows[:1], 0, 1)) if is_compiled(function) else None
        )
        self.observed = self.on(kept, rows, 0, 1)[:, 0]

    def _response(self, rows: Ints) -> Floats:
        """How far a slight change to the data moves the observed values. Infinite where that tells nothing."""
        rng = np.random.default_rng(0)  # The pattern is the same for every replicate.
        nudged = [one[rows] * (1 + NUDGE * rng.random(one.shape[1:])) for one in self._samples]
        observed = self.observed[rows]
        try:
            with warnings.catch_warnings(action="ignore"):
                values = self.on(Draws(Pooled(nudged), KEEP), np.arange(len(rows)), 0, 1)[:, 0]
        except Exception:  # It may take only whole numbers.
            values = observed
        moved = np.abs(values - observed)
        return np.where(moved > OF_SIZE * np.abs(observed), moved, np.inf)

    def tie_width(self, rows: Ints, resampled: Floats) -> Floats:
        """How near the observed value a resampled one is a tie: sums in another order differ by rounding.

        The size of the value is no guide alone, since a difference of means may be 0 but for rounding. Nor is the
        spread, since a likelihood ratio may range over many powers of ten.
        """
        observed = self.observed[rows]
        gaps = np.abs(resampled - observed[:, None])
        spread = np.where(np.isfinite(gaps), gaps, 0).max(axis=1)
        size, width = np.where(np.isfinite(observed), np.abs(observed), 0), OF_SPREAD * spread
        is_small = size < SMALL * spread
        if (doubtful := is_small.reshape(len(rows), -1).any(axis=1)).any():
            narrower = np.minimum(width[doubtful], OF_RESPONSE * self._response(rows[doubtful]))
            width[doubtful] = np.where(is_small[doubtful], narrower, width[doubtful])
        return np.asarray(OF_SIZE * size + width)

    def check_separate(self, draws: Draws) -> None:
        """Refuse a statistic that mixes resamples. In a batch, the checks of a study find that."""
        if self.loop:
            return
        first = np.zeros(1, np.int64)
        together = self.on(draws, first, 0, COMPARED)[0]
        for at in range(2):
            alone = self.on(draws, first, at, 1)[0, 0]
            allowed = OF_RANGE * np.ptp(together, axis=0) + OF_SPREAD * (1 + np.abs(alone))
            if not np.any(np.abs(alone - together[at]) > allowed):
                continue
            is_random = not np.array_equal(alone, self.on(draws, first, at, 1)[0, 0], equal_nan=True)
            if not is_random:
                raise InputError(
                    f"{self.name}: its value on one resample depends on the others; give every reduction "
                    "axis=1, as in x.std(axis=1), and take n from x.shape[1]"
                )

    def _vectorised(self, pieces: list[Piece]) -> Floats:
        result = self.function(*(array[:, low:high] for array, low, high in pieces))
        values, count = np.asarray(getattr(result, "statistic", result)), len(pieces[0][0])
        if values.dtype.kind not in "biuf":
            raise InputError(f"{self.name} must return real numbers, not {type(result).__name__}")
        if values.shape[:1] != (count,) or self.shape not in (None, values.shape[1:]):
            raise InputError(
                f"{self.name} must return one value for each row of its samples, but gave the shape {values.shape} "
                f"for {count} rows; reduce over axis=1, or compile a function of one resample with numba.njit"
            )
        self.shape = values.shape[1:]
        return values.astype(np.float64, copy=False)

    def on(self, draws: Draws, rows: Ints, start: int, count: int) -> Floats:
        """The values on `count` resamples from `start`, with the shape (rows, count, ...)."""
        if self.loop:
            return self.loop.on(draws, rows, start, count)
        fitting = max(CHUNK // draws.numbers, 1)
        width = min(count, fitting)
        height = fitting // width
        values = [
            self._vectorised(draws.pieces(rows[top : top + height], start + low, min(width, count - low)))
            for top in range(0, len(rows), height)
            for low in range(0, count, width)
        ]
        return np.concatenate(values).reshape(len(rows), count, *values[0].shape[1:])
