"""Permutation tests, which may stop as soon as they cannot reject."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

import numpy as np

from ..checks import Ints, one_of, real, whole
from ..errors import InputError
from .draws import CHOOSE, KEEP, SHUFFLE, Draws, Keys, Pooled, keys_from
from .samples import MAX_RESAMPLES, answer, check_paired, samples_of
from .statistics import HELD, Statistic, default_statistic
from .tails import DONE, UNDEFINED, Tails

# Whether small and whether large values of the statistic count against the null hypothesis.
TAILS = {"two-sided": (True, True), "less": (True, False), "greater": (False, True)}
FIRST_ROUND = 20  # These permutations also set the width of a tie.
# A replicate that stops within a round wastes the rest of it.
LEAST_ROUND, GROWTH = 8, 16


def _groups(pool: Pooled, keys: Keys) -> Draws:
    if len(pool.arrays) < 2 or len({sample.shape[2:] for sample in pool.arrays}) > 1:
        raise InputError("permute: 'groups' needs two or more samples with the same variables")
    return Draws(pool, SHUFFLE, keys, is_joined=True)


def _signs(pool: Pooled, keys: Keys) -> Draws:
    if len(samples := pool.arrays) != 1:
        raise InputError(f"permute: 'signs' needs one sample, not {len(samples)}")
    return Draws(Pooled([np.concatenate([samples[0], -samples[0]], axis=1)]), CHOOSE, keys)


def _within_pairs(pool: Pooled, keys: Keys) -> Draws:
    if len(samples := pool.arrays) != 2 or samples[0].shape != samples[1].shape:
        raise InputError("permute: 'within_pairs' needs two samples of the same shape")
    return Draws(Pooled([np.concatenate(order, axis=1) for order in (samples, samples[::-1])]), CHOOSE, keys)


def _order(pool: Pooled, keys: Keys) -> Draws:
    check_paired(pool.arrays)
    return Draws(pool, [KEEP] * (len(pool.arrays) - 1) + [SHUFFLE], keys)


SCHEMES = {"groups": _groups, "signs": _signs, "within_pairs": _within_pairs, "order": _order}


def _count(statistic: Statistic, draws: Draws, rows: Ints, most: int, tails: Tails) -> None:
    """Permute in rounds, each a small share of all before it, for the replicates that are still open."""
    done = min(FIRST_ROUND, most)
    values = statistic.on(draws, rows, 0, done)
    tails.ties[rows] = statistic.observed[rows, None] + np.outer(statistic.tie_width(rows, values), [-1, 1])
    rows = tails.add(values, rows)
    if statistic.loop:  # It can stop each replicate by itself.
        statistic.loop.count(draws, rows, done, most - done, tails)
        return
    while len(rows) and done < most:
        count = max(done // GROWTH, tails.enough.sum() - done, LEAST_ROUND)
        count = int(min(count, most - done, max(HELD // len(rows), FIRST_ROUND)))
        rows, done = tails.add(statistic.on(draws, rows, done, count), rows), done + count


def _enough(permutations: int, sides: int, stop_above: float | None) -> int:
    """The least count in a tail with which the full test's p-value is above `stop_above`."""
    if stop_above is None:
        return permutations + 1
    level = real("stop_above", stop_above, above=0, below=1)
    # By the p-value's own arithmetic, since level × (permutations + 1) may round the other way.
    count = bisect_right(range(permutations + 1), level, key=lambda k: sides * (k + 1) / (permutations + 1))
    if not count:
        raise InputError(f"permutations: with {permutations}, no p-value can be as small as {level:g}")
    return count


def permutation_test(
    data: Any,
    statistic: Callable[..., Any] | None = None,
    *,
    rng: np.random.Generator,
    permute: str | None = None,
    alternative: str = "two-sided",
    permutations: int = 999,
    stop_above: float | None = None,
) -> dict[str, Any]:
    """Give each replicate of a batch the p-value of a permutation test, from permutations of its own.

    Parameters
    ----------
    data : array (replicates, n, ...), or a tuple or dict of them
        One array for each sample. An observation may be a row of several numbers. A list is read as the
        replicates of one sample. If any array has only one axis, the arrays are a single data set, and the results
        have no replicate axis. Masked values reach the statistic as NaN.
    statistic : callable, optional
        As in `bootstrap`, with one number for each resample. The default is the mean, the first mean minus the
        second, or for "order" the correlation of two samples.
    rng : numpy.random.Generator
        The source of the permutations. A study supplies it.
    permute : {"groups", "signs", "within_pairs", "order"}, optional
        "groups" deals the pooled observations out again, and is the default for several samples. "signs" flips
        signs at random, and is the default for one. "within_pairs" exchanges the two members of pairs at random.
        "order" shuffles the last sample, and leaves any others as they are.
    alternative : {"two-sided", "greater", "less"}
        "greater" or "less" rejects for large or small values. "two-sided" doubles the smaller p-value.
    permutations : int
        How many are drawn, at most 10⁷. They are drawn independently and uniformly, even where there are few
        enough to list.
    stop_above : float, optional
        Stop once the p-value is sure to be above this level. Every p-value at or below it is exactly that of
        the full test. The others stay above it and are valid, but come from fewer permutations.

    Returns
    -------
    dict
        `estimate` (the observed statistic), `pvalue`, `permutations` (how many were used) and `undefined` (on
        how many of them the statistic was NaN), each (replicates,). All are NaN where the observed statistic is.

    Notes
    -----
    A one-sided p-value is (1 + k)/(1 + m), where k of the m permutations used are at least as extreme as the data.
    The 1 counts the data themselves. Ties and NaN count as extreme in both tails, and an infinite value in its own.
    So P(pvalue ≤ α) ≤ α under the null hypothesis, for every α and m, and the p-value is 1 if all permutations tie.
    Without ties the size is exactly α when α(m + 1) is a whole number, which for two sides must be even.

    Examples
    --------
    >>> import numpy as np
    >>> from hdsim.resampling import permutation_test
    >>> treated, control = np.arange(20) + 15, np.arange(20)
    >>> found = permutation_test((treated, control), rng=np.random.default_rng(0))
    >>> print(found["estimate"], found["pvalue"])
    15.0 0.002
    """
    samples, is_single = samples_of(data)
    if permute is None:
        permute = "signs" if len(samples) == 1 else "groups"
    scheme = SCHEMES[one_of("permute", permute, SCHEMES)]
    is_counted = np.array(TAILS[one_of("alternative", alternative, TAILS)])
    permutations, sides = whole("permutations", permutations, 1, MAX_RESAMPLES), int(is_counted.sum())
    tails = Tails.of(len(samples[0]), is_counted * _enough(permutations, sides, stop_above))
    pool = Pooled(samples)
    draws = scheme(pool, keys_from(rng, len(samples[0]))[0])
    if statistic is None:
        statistic = default_statistic(len(samples), of_order=permute == "order")
    with np.errstate(all="ignore"):
        found = Statistic("statistic", statistic, pool)
        if found.observed.ndim != 1:
            raise InputError(f"statistic must give one number for a test, not {found.observed.shape[1:]}")
        if is_single:
            found.check_separate(draws)
        is_failed = np.isnan(found.observed)
        rows, counts = np.flatnonzero(~is_failed), tails.counts
        for top in range(0, len(rows), height := HELD // FIRST_ROUND):
            _count(found, draws, rows[top : top + height], permutations, tails)
    extreme = counts[:, :2][:, is_counted].min(axis=1)
    fields = {
        "estimate": found.observed,
        "pvalue": np.minimum(sides * (extreme + 1) / (counts[:, DONE] + 1), 1),
        "permutations": counts[:, DONE],
        "undefined": counts[:, UNDEFINED],
    }
    return answer(fields, is_failed, is_single)
