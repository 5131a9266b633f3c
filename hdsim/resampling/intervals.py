"""Bootstrap confidence intervals."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ..checks import Floats, Ints, flag, one_of, real, whole
from ..errors import InputError, NotApplicable
from .draws import KEEP, LEAVE_OUT, REPLACE, Draws, Pooled, keys_from
from .samples import MAX_RESAMPLES, answer, check_paired, samples_of
from .statistics import HELD, Statistic, default_statistic, se_of_mean

INTERVALS = ("percentile", "basic", "bca", "studentised")
MAX_VALUES = 10**8  # Of the statistic, for one replicate.


def _quantiles(values: Floats, *levels: Any) -> list[Floats]:
    """Order statistic (m + 1) × level of the m values along axis 1 that are not NaN, interpolated."""
    ordered, m = np.sort(values, axis=1), np.count_nonzero(values == values, axis=1)
    found = []
    for level in levels:
        # Rounded, so that a whole rank takes nothing from a neighbour that may be infinite.
        rank = np.round(np.clip((m + 1) * level, 1, np.maximum(m, 1)), 8) - 1
        low, high = (
            np.take_along_axis(ordered, np.nan_to_num(at).astype(np.intp)[:, None], axis=1)[:, 0]
            for at in (np.floor(rank), np.ceil(rank))
        )
        between = np.where(np.isinf(low), low, np.where(np.isinf(high), high, low + rank % 1 * (high - low)))
        found.append(np.where(np.isnan(rank), np.nan, between))
    return found


def _acceleration(statistic: Statistic, jackknives: list[tuple[Draws, int]], rows: Ints) -> Floats:
    """Σu³/(6 (Σu²)^(3/2)), where u is an observation's jackknife influence over the size of its sample."""
    influences = []
    for draws, n in jackknives:
        values = statistic.on(draws, rows, 0, n)
        gaps = values.mean(axis=1, keepdims=True) - values
        is_flat = np.ptp(values, axis=1, keepdims=True) <= 1e-14 * np.abs(values[:, :1])
        influences.append(np.where(is_flat, 0, gaps * (n - 1) / n))
    u = np.concatenate(influences, axis=1)
    largest = np.abs(u).max(axis=1)
    u /= largest[:, None]
    return np.where(largest == 0, 0, (u * u * u).sum(axis=1) / (6 * (u * u).sum(axis=1) ** 1.5))


def _bca_levels(
    estimate: Floats, width: Floats, values: Floats, acceleration: Floats, tail: float
) -> list[Floats]:
    """NaN where every resample lies on one side of the estimate, since the bias correction is then infinite."""
    below = (values < (estimate - width)[:, None]).sum(axis=1)
    not_above = (values <= (estimate + width)[:, None]).sum(axis=1)
    bias = ndtri((below + not_above) / (2 * (values == values).sum(axis=1)))
    shifted = (bias + ndtri(tail), bias - ndtri(tail))
    # Past its pole the formula would jump to the other tail.
    levels = (ndtr(bias + z / np.maximum(1 - acceleration * z, 0)) for z in shifted)
    return [np.where(np.isfinite(bias), level, np.nan) for level in levels]


def _pivots(estimate: Floats, width: Floats, values: Floats, errors: Floats) -> Floats:
    gaps = values - estimate[:, None]
    is_tied = np.abs(gaps) <= width[:, None]
    return np.where(errors >= 0, np.where(is_tied, 0, gaps / errors), np.nan)


def _deviation(estimate: Floats, values: Floats) -> Floats:
    gaps = values - estimate[:, None]  # So that a constant sample gives exactly 0.
    is_defined = gaps == gaps
    m = is_defined.sum(axis=1, keepdims=True)
    gaps = np.where(is_defined, gaps - np.where(is_defined, gaps, 0).sum(axis=1, keepdims=True) / m, 0)
    return np.where(np.isinf(values).any(axis=1), np.inf, np.sqrt((gaps * gaps).sum(axis=1) / (m[:, 0] - 1)))


def bootstrap(
    data: Any,
    statistic: Callable[..., Any] | None = None,
    *,
    rng: np.random.Generator,
    interval: str = "bca",
    level: float = 0.95,
    resamples: int = 999,
    paired: bool = False,
    se: Callable[..., Any] | None = None,
) -> dict[str, Any]:
    """Give each replicate of a batch a bootstrap confidence interval, from resamples of its own.

    Parameters
    ----------
    data : array (replicates, n, ...), or a tuple or dict of them
        One array for each sample. An observation may be a row of several numbers. A list is read as the
        replicates of one sample. If any array has only one axis, the arrays are a single data set, and the results
        have no replicate axis. Masked values reach the statistic as NaN.
    statistic : callable, optional
        A function with one argument for each sample. It gets float arrays (resamples, n, ...), and returns a
        number or an array for each resample. If it has the argument `axis` it gets `axis=1`, unless you have fixed
        that with `partial`. Of a SciPy test's result, `.statistic` is used. A function compiled with `numba.njit`
        gets one resample at a time. The default is the mean, or the first mean minus the second.
    rng : numpy.random.Generator
        The source of the resamples. A study supplies it.
    interval : {"bca", "percentile", "basic", "studentised"}
        The kind of interval; see the notes.
    level : float
        The confidence level. The two tails are equal.
    resamples : int
        How many are drawn: at least 39 at the level 0.95, and at most 10⁷. One replicate may have at most 10⁸
        values of the statistic.
    paired : bool
        Whether to draw the same rows from every sample. Otherwise each is resampled by itself.
    se : callable, optional
        The statistic's standard error, as a function of the same kind. The studentised interval needs it, except
        for the default statistic.

    Returns
    -------
    dict
        `estimate` (the observed statistic), `se` (its standard deviation over the resamples), `lower`, `upper`,
        and `undefined` (how many resamples gave NaN and were left out). Each has the shape (replicates, ...) of
        the statistic. All are NaN where the estimate is not finite, where more than half of the resamples gave
        NaN, or where the interval does not exist.

    Raises
    ------
    NotApplicable
        If a sample has only one observation.

    Notes
    -----
    Let θ be the estimate, a = (1 − level)/2, and q(a) the order statistic (m + 1)a of the m resampled values θ*,
    interpolated. SciPy uses the rank 1 + (m − 1)a, which makes its intervals slightly shorter. The limits are:

    - percentile: q(a) and q(1 − a).
    - basic: 2θ − q(1 − a) and 2θ − q(a).
    - bca: q(Φ(z₀ + (z₀ + z)/(1 − c(z₀ + z)))) at z = Φ⁻¹(a) and Φ⁻¹(1 − a). Φ(z₀) is the share of θ* below θ, with
      ties counting half. The acceleration c comes from the jackknife, which costs one more resample for each
      observation. There is no interval if every θ* is on one side of θ, or a jackknife value is not finite.
    - studentised: θ − s·t(1 − a) and θ − s·t(a), where s is the function `se` on the data, and t is the quantile
      of (θ* − θ)/s*. That ratio is 0 for a tie, and otherwise infinite if s* is 0.

    A constant sample gives an interval of one point, with `se` 0. An infinite θ* makes `se` infinite. It may make a
    limit infinite too, and so may an infinite ratio.

    Examples
    --------
    >>> import numpy as np
    >>> from hdsim.resampling import bootstrap
    >>> x = np.array([1, 2, 2, 3, 3, 3, 4, 5, 5, 5, 40])
    >>> found = bootstrap(x, np.median, rng=np.random.default_rng(0), interval="percentile")
    >>> print(found["estimate"], found["lower"], found["upper"])
    3.0 2.0 5.0
    """
    samples, is_single = samples_of(data)
    one_of("interval", interval, INTERVALS)
    tail = (1 - real("level", level, above=0, below=1)) / 2
    resamples = whole("resamples", resamples, 2, MAX_RESAMPLES)
    if round((resamples + 1) * tail, 8) < 1:
        fewest = np.ceil(round(1 / tail, 8)) - 1
        raise InputError(f"resamples must be at least {fewest:.0f} for the level {level:g}, not {resamples}")
    if flag("paired", paired):
        check_paired(samples)
    if min(sample.shape[1] for sample in samples) < 2:
        raise NotApplicable("data: the bootstrap needs at least two observations in each sample")
    if interval == "studentised" and se is None:
        if statistic is not None:
            raise InputError("se is missing: the studentised interval needs the statistic's standard error")
        se = functools.partial(se_of_mean, paired=paired)

    replicates, numbers = len(samples[0]), range(len(samples))
    keys = keys_from(rng, replicates, 1 if paired else len(samples))
    pool = Pooled(samples)
    draws = Draws(pool, REPLACE, keys)
    jackknives = [
        (Draws(pool, [LEAVE_OUT if paired or j == short else KEEP for j in numbers]), samples[short].shape[1])
        for short in range(len(keys) if interval == "bca" else 0)
    ]

    def on_rows(rows: Ints) -> list[Floats]:
        estimate = found.observed[rows]
        values = ranked = found.on(draws, rows, 0, resamples)
        if interval == "studentised":
            width = found.tie_width(rows, values)
            ranked = _pivots(estimate, width, values, errors.on(draws, rows, 0, resamples))
            scale = np.where(errors.observed[rows] >= 0, errors.observed[rows], np.nan)
            lower, upper = (estimate - scale * t for t in _quantiles(ranked, 1 - tail, tail))
        elif interval == "basic":
            lower, upper = (2 * estimate - q for q in _quantiles(values, 1 - tail, tail))
        elif interval == "bca":
            acceleration = _acceleration(found, jackknives, rows)
            levels = _bca_levels(estimate, found.tie_width(rows, values), values, acceleration, tail)
            lower, upper = _quantiles(values, *levels)
        else:
            lower, upper = _quantiles(values, tail, 1 - tail)
        return [_deviation(estimate, values), lower, upper, np.isnan(ranked).sum(axis=1)]

    with np.errstate(all="ignore"):
        found = Statistic(
            "statistic", default_statistic(len(samples)) if statistic is None else statistic, pool
        )
        if interval == "studentised":
            errors = Statistic("se", se, pool)
            if errors.observed.shape != found.observed.shape:
                raise InputError(f"se must have the shape of the statistic, {found.observed.shape[1:]}")
            if is_single:
                errors.check_separate(draws)
        if is_single:
            found.check_separate(draws)
        held = found.observed[0].size * max(resamples, sum(sample.shape[1] for sample in samples))
        if held > MAX_VALUES:
            raise InputError(f"resamples: one replicate needs {held:,} values; the limit is {MAX_VALUES:,}")
        results = np.full((4, *found.observed.shape), np.nan)
        is_finite = np.isfinite(found.observed)
        rows = np.flatnonzero(is_finite.reshape(replicates, -1).any(axis=1))
        for top in range(0, len(rows), height := max(HELD // max(held, 1), 1)):
            results[:, rows[top : top + height]] = on_rows(rows[top : top + height])
    fields = dict(
        zip(("estimate", "se", "lower", "upper", "undefined"), (found.observed, *results), strict=True)
    )
    has_interval = is_finite & (fields["lower"] <= fields["upper"]) & (fields["undefined"] <= resamples / 2)
    return answer(fields, ~has_interval, is_single)
