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

Solution = tuple[Floats, Floats, Ints]  # Coefficients, covariances and outcomes.


def _run(family: int, stacks: Stacks, count: int, is_sandwich: bool, floor: float) -> Solution:
    n, p = stacks.X.shape[1:]
    solution = np.zeros((count, p)), np.zeros((count, p, p)), np.empty(count, np.int64)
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


def _settle(family: int, one: Stacks, is_sandwich: bool) -> tuple[Floats | float, ...]:
    """Find the rank of one replicate, refit it on orthogonal columns, and if that fails ask a linear programme."""
    n, p = one.X.shape[1:]
    order = np.empty(n, np.int64)
    used = rows_in_use(order, family, frozen(one.ranking[0]), frozen(one.y[0]), frozen(one.weights[0]))
    X, y, weights, offset, time = (stack[:, order[:used]] for stack in one[:5])
    if used < p:
        return 0.0, 0.0, DEPENDENT
    roots = np.sqrt(weights / weights.mean()).T
    design = roots * (centre_columns(X)[0] if family == COX else X)[0]
    if not design.any(axis=0).all():
        return 0.0, 0.0, DEPENDENT
    lengths = np.hypot.reduce(design, axis=0, initial=0.0)
    basis, triangle = np.linalg.qr(design / lengths)
    if np.linalg.svd(triangle, compute_uv=False)[-1] < RANK:
        return 0.0, 0.0, DEPENDENT
    basis *= np.sqrt(used) / roots
    turned = Stacks(basis[None], y, weights, offset, time, np.arange(used)[None])
    beta, covariance, outcome = (part[0] for part in _run(family, turned, 1, is_sandwich, SINGULAR))
    if outcome < UNDECIDED:
        with np.errstate(all="ignore"):  # The caller fails a fit that overflows.
            back = np.linalg.inv(triangle) * np.sqrt(used) / lengths[:, None]
            return back @ beta, back @ covariance @ back.T, outcome
    if family not in (GAUSSIAN, FIRTH) and is_separated(family, basis, y[0], time[0]):
        return 0.0, 0.0, SEPARATED
    return 0.0, 0.0, NOT_CONVERGED


def solve(family: int, stacks: Stacks, count: int, is_sandwich: bool) -> Solution:
    """Fit `count` replicates. The numbers of one whose outcome is not FITTED mean nothing."""
    coefficients, covariances, outcomes = _run(family, stacks, count, is_sandwich, WELL_CONDITIONED)
    for r in np.flatnonzero(outcomes >= UNDECIDED).tolist():
        settled = _settle(family, stacks.replicate(r), is_sandwich)
        coefficients[r], covariances[r], outcomes[r] = settled
    if not (is_finite := np.isfinite(coefficients) & np.isfinite(covariances.diagonal(0, 1, 2))).all():
        outcomes[(outcomes == FITTED) & ~is_finite.all(axis=1)] = NOT_CONVERGED
    return coefficients, covariances, outcomes
