"""Maximises the logistic log likelihood plus half the log determinant of the information."""

import math

import numpy as np

from ....checks import Floats, Ints
from ....jit import kernel
from ...kernels.dense import cholesky, dot, multiply_rows
from .ascent import MOST_HALVINGS, ROUNDING, maximise
from .columns import combine, gram, whiten
from .families import extent, residuals
from .layout import (
    CURVATURE,
    FITTED,
    LINEAR,
    LOGISTIC,
    MOVE,
    OFFSET,
    RESIDUAL,
    SIDE,
    SINGULAR,
    SPARE,
    UNDECIDED,
    WEIGHT,
    Workspace,
    Y,
)
from .secant import remember, secant_step

CONVERGED = 1e-11  # Stricter than for Newton's method, whose last step is far more accurate than its size.
MOST_STEPS = 500
LONGEST = 5.0  # The objective is not concave, so a step at most doubles the predictors and adds this much.
STRETCH = 3.0  # The third climb starts at this multiple of the best coefficients so far.
LOW_LEVERAGE = 0.1  # If every row's is below this at the first maximum, no other is sought.
HIGHER = 1e-6  # A later climb counts only if it gains this much, so that rounding never decides.


@kernel
def _objective(columns: Floats, table: Floats, beta: Floats, work: Workspace) -> float:
    """The penalised log likelihood. Leaves the modified residuals in the table, and the factor in `work`."""
    factor, scratch, vectors = work.factor, work.scratch, work.vectors
    combine(table[LINEAR], columns, beta)
    residuals(LOGISTIC, table)
    gram(factor, columns, table[CURVATURE])
    if not cholesky(factor, vectors[3], SINGULAR):
        return -np.inf
    for j in range(beta.size):
        for i in range(columns.shape[1]):
            scratch[j, i] = columns[j, i]
    whiten(scratch, factor)
    table[SPARE].fill(0.0)
    total = 0.0
    for j in range(beta.size):
        total += math.log(factor[j, j])
        for i in range(columns.shape[1]):
            table[SPARE, i] += scratch[j, i] ** 2
    for i in range(columns.shape[1]):
        predictor = table[LINEAR, i] + table[OFFSET, i]
        odds = math.exp(-abs(predictor))
        total += table[WEIGHT, i] * ((table[Y, i] - (predictor > 0)) * predictor - math.log1p(odds))
        leverage = table[CURVATURE, i] * table[SPARE, i]
        table[RESIDUAL, i] -= leverage * math.copysign(1 / (1 + odds) - 0.5, predictor)
    return total


@kernel
def _climb(columns: Floats, table: Floats, beta: Floats, work: Workspace, pairs: Floats) -> float:
    """Scoring steps from `beta`, with BFGS updates for the penalty. Returns the maximum that they reach, or −∞."""
    factor, vectors, p = work.factor, work.vectors, beta.size
    score, before, step = vectors[0], vectors[1], vectors[2]
    value, count, last_size = _objective(columns, table, beta, work), 0, np.inf
    for iteration in range(MOST_STEPS):
        if not value > -np.inf:
            break
        multiply_rows(score, columns, table[RESIDUAL], p)
        # Far from the maximum the information changes too fast for past steps to say anything.
        count = remember(pairs, count, step, before, score) if last_size < 1 else 0
        secant_step(step, score, factor, pairs, count, 1.0)
        combine(table[MOVE], columns, step)
        size = extent(table[MOVE], table[SIDE])[0]
        if size <= CONVERGED or (iteration >= MOST_STEPS // 2 and size <= ROUNDING / 100):
            return value
        share = min(1.0, (LONGEST + extent(table[LINEAR], table[SIDE])[0]) / size)
        for j in range(p):
            step[j] *= share
            beta[j] += step[j]
            before[j] = score[j]
        last_size, least = size * share, value - 1e-12 * (1 + abs(value))
        for _ in range(MOST_HALVINGS):
            value = _objective(columns, table, beta, work)
            if value >= least + 0.1 * dot(step, score) or last_size < ROUNDING:
                break
            last_size /= 2
            for j in range(p):
                step[j] /= 2
                beta[j] -= step[j]
    return -np.inf


@kernel
def _highest_leverage(table: Floats) -> float:
    highest = 0.0
    for i in range(table.shape[1]):
        highest = max(highest, table[CURVATURE, i] * table[SPARE, i])
    return highest


@kernel
def maximise_penalised(
    columns: Floats, table: Floats, groups: Ints, beta: Floats, work: Workspace, pairs: Floats
) -> int:
    """Keep the highest of three climbs: from `beta`, from the unpenalised fit, and from further out.

    The penalty rewards a far row for keeping its probability away from 0 and 1. That makes a local maximum near
    the least-squares start, which may lie well below the one at which the row is predicted with certainty.
    """
    trial, best = beta.copy(), -np.inf
    for start in range(3):
        if start:
            for j in range(beta.size):
                trial[j] = beta[j] * (STRETCH if start == 2 else 1.0)
        if start == 1:
            combine(table[LINEAR], columns, trial)
            maximise(np.int64(LOGISTIC), columns, table, groups, trial, work, pairs, np.bool_(False))
        value = _climb(columns, table, trial, work, pairs)
        if value > best + HIGHER:
            best = value
            for j in range(beta.size):
                beta[j] = trial[j]
            if start == 0 and _highest_leverage(table) < LOW_LEVERAGE:
                return FITTED
    _objective(columns, table, beta, work)
    return FITTED if best > -np.inf else UNDECIDED
