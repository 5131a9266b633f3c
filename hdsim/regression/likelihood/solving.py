"""Runs the kernel, and settles the few replicates that it leaves open."""

import numpy as np
from numpy.typing import NDArray

from ...checks import Floats, Ints
from ...jit import frozen
from ..arrays import centre_columns
from .kernels.batch import fit_batch, room_for, rows_in_use
from .kernels.layout import (
    COX,
    DEPENDENT,
    FIRTH,
    FITTED,
    GAUSSIAN,
    LOGISTIC,
    NOT_CONVERGED,
    SEPARATED,
    SINGULAR,
    UNDECIDED,
)
from .stacks import Stacks

WELL_CONDITIONED = 1e-5  # With a smaller pivot, X'WX would cost the standard errors their eighth digit.
RANK = 1e-12  # A combination of unit columns that is shorter than this counts as zero.
TOGETHER = 2**16  # Replicates are refitted together until their own data hold about this many numbers.

Solution = tuple[Floats, Floats, Ints]  # Coefficients, covariances and outcomes.


def _blank(count: int, p: int) -> Solution:
    return np.zeros((count, p)), np.zeros((count, p, p)), np.full(count, DEPENDENT, np.int64)


def _run(family: int, stacks: Stacks, count: int, is_sandwich: bool, floor: float) -> Solution:
    n, p = stacks.X.shape[1:]
    solution = _blank(count, p)
    fit_batch(
        family, *map(frozen, stacks), is_sandwich, floor, room_for(family, n, p, is_sandwich), *solution
    )
    return solution


def _cone(family: int, X: Floats, y: Floats, time: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Rows a with a'd ≥ 0 along every direction d that never loses likelihood, and which of them need a'd = 0."""
    if family != COX:
        is_success = (y == 1) & (family == LOGISTIC)
        return np.where(is_success[:, None], X, -X), (y != 0) & ~is_success
    # It is enough to compare each row with the next event, since risk sets are nested.
    events = np.flatnonzero(y)
    following = events[np.searchsorted(events, np.arange(len(y) - 1), side="right")]
    return X[following] - X[:-1], (y[:-1] == 1) & (time[following] == time[:-1])


def is_separated(family: int, X: Floats, y: Floats, time: Floats) -> bool:
    """Whether some direction raises the likelihood for ever, by a linear programme. Rows are in the kernel's order."""
    from scipy.optimize import LinearConstraint, milp

    rows, is_level = _cone(family, X, y, time)
    found = milp(
        -rows[~is_level].sum(axis=0),
        constraints=LinearConstraint(rows, 0, np.where(is_level, 0, 1)),
        bounds=(-np.inf, np.inf),
    )
    return bool(found.success and found.fun < -0.5)  # The optimum is 0, or else at most −1.


def _settle(family: int, some: Stacks, count: int, is_sandwich: bool) -> Solution:
    """Find the rank of each replicate, refit it on orthogonal columns, and if that fails ask a linear programme.

    The replicates must use the same rows, with the same weights.
    """
    n, p = some.X.shape[1:]
    coefficients, covariances, outcomes = solution = _blank(count, p)
    order = np.empty(n, np.int64)
    used = rows_in_use(order, family, frozen(some.ranking[0]), frozen(some.y[0]), frozen(some.weights[0]))
    if used < p:
        return solution
    X, y, weights, offset, time = (stack.take(order[:used], axis=1) for stack in some[:5])
    roots = np.sqrt(weights / weights.mean()).T
    design = roots * (centre_columns(X)[0] if family == COX else X)
    lengths = np.hypot.reduce(design, axis=1, keepdims=True, initial=0.0)
    basis, triangle = np.linalg.qr(design / np.where(lengths, lengths, 1))
    has_rank = np.linalg.svd(triangle, compute_uv=False)[:, -1] >= RANK
    if not has_rank.any():
        return solution
    basis *= np.sqrt(used) / roots
    kept = np.arange(count) if len(X) == 1 else np.flatnonzero(has_rank)
    turned = Stacks(basis, y, weights, offset, time, np.arange(used)[None]).replicates(kept)
    beta, covariance, outcomes[kept] = _run(family, turned, len(kept), is_sandwich, SINGULAR)
    with np.errstate(all="ignore"):  # The caller fails a fit that overflows.
        back = np.linalg.inv(triangle[has_rank]) * np.sqrt(used) / lengths[has_rank].mT
        coefficients[kept], covariances[kept] = (back @ beta[..., None])[..., 0], back @ covariance @ back.mT
    for at in np.flatnonzero(outcomes[kept] >= UNDECIDED)[:, None]:
        one = turned.replicates(at)
        is_infinite = family not in (GAUSSIAN, FIRTH) and is_separated(
            family, one.X[0], one.y[0], one.time[0]
        )
        outcomes[kept[at]] = SEPARATED if is_infinite else NOT_CONVERGED
    return solution


def solve(family: int, stacks: Stacks, count: int, is_sandwich: bool) -> Solution:
    """Fit `count` replicates. The numbers of one whose outcome is not FITTED mean nothing."""
    coefficients, covariances, outcomes = _run(family, stacks, count, is_sandwich, WELL_CONDITIONED)
    unsettled = np.flatnonzero(outcomes >= UNDECIDED)
    has_same_rows = len(stacks.weights) == 1 and family != COX
    size = stacks.X.shape[1] if len(stacks.X) == 1 else stacks.X[0].size
    for top in range(0, len(unsettled), height := max(has_same_rows * TOGETHER // size, 1)):
        some = unsettled[top : top + height]
        settled = _settle(family, stacks.replicates(some), len(some), is_sandwich)
        coefficients[some], covariances[some], outcomes[some] = settled
    if not (is_finite := np.isfinite(coefficients) & np.isfinite(covariances.diagonal(0, 1, 2))).all():
        outcomes[(outcomes == FITTED) & ~is_finite.all(axis=1)] = NOT_CONVERGED
    return coefficients, covariances, outcomes
