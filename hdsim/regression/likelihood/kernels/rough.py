"""The design in single precision, which halves the cost of the steps that only bring a fit near its maximum."""

import numpy as np

from ....checks import Floats
from ....jit import kernel
from ...kernels.dense import aligned, cholesky_solve, multiply_rows
from .columns import combine, factor_of, gram
from .layout import CURVATURE, LINEAR, LOGISTIC, POISSON, RESIDUAL, SPARE, Workspace

LEAST_WORK = 10_000  # Under this value of np², the copy would cost more than it saves.
LEAST_PIVOT = 1e-3  # A smaller pivot needs double precision.
RANGE = 1e18  # Weights and sums of squares within this factor of 1 leave room for their products.
ROUGH_STEP = 1e-4  # At the first step under this size, the errors that have gathered are cleared.


def room_for_rough(family: int, columns: Floats) -> Floats:
    """A row for each column, and one to work in. They are empty if the fit gains nothing by them."""
    p, n = columns.shape
    is_used = family in (LOGISTIC, POISSON) and n * p * p >= LEAST_WORK
    return np.asarray(aligned(p + 1, is_used * n // 2).view(np.float32))


@kernel
def load_rough(rough: Floats, columns: Floats) -> None:
    for j in range(len(columns)):
        for i in range(rough.shape[1]):
            rough[j, i] = columns[j, i]


@kernel
def factorise_roughly(table: Floats, work: Workspace) -> bool:
    """Put the Cholesky factor of the information in `work.factor`. False unless single precision is ample for it."""
    rough, p = work.rough, len(work.factor)
    if not rough.size:
        return False
    is_safe = True
    for i in range(rough.shape[1]):
        rough[p, i] = table[CURVATURE, i]
        is_safe &= table[CURVATURE, i] < RANGE
    gram(work.factor, rough[:p], rough[p])
    for j in range(p):
        is_safe &= 1 / RANGE < work.factor[j, j] < RANGE
    return is_safe and bool(factor_of(work.factor, work.vectors[3], LEAST_PIVOT))


@kernel
def update_score(score: Floats, table: Floats, work: Workspace) -> None:
    """Add the change of X' residual, so that small steps add small errors. SPARE holds the last residuals."""
    rough, change, p = work.rough, work.vectors[3], score.size
    for i in range(rough.shape[1]):
        rough[p, i], table[SPARE, i] = table[RESIDUAL, i] - table[SPARE, i], table[RESIDUAL, i]
    multiply_rows(change, rough, rough[p], p)
    for j in range(p):
        score[j] += change[j]


@kernel
def combine_roughly(target: Floats, rough: Floats, coefficients: Floats) -> None:
    """target = Xb."""
    p = coefficients.size
    combine(rough[p], rough[:p], coefficients)
    for i in range(target.size):
        target[i] = rough[p, i]


@kernel
def start_roughly(beta: Floats, table: Floats, work: Workspace) -> None:
    """Least squares on the residuals. Leaves their score in the first of the vectors, for `update_score`."""
    score = work.vectors[0]
    score.fill(0.0)
    table[SPARE].fill(0.0)
    update_score(score, table, work)
    for j in range(beta.size):
        beta[j] = score[j]
    cholesky_solve(work.factor, beta)
    combine_roughly(table[LINEAR], work.rough, beta)
