"""Fits each replicate of a batch in turn, from its own numbers alone, and finds its covariance matrix."""

from typing import Any

import numpy as np

from ....checks import Floats, Ints
from ....jit import kernel
from ...kernels.dense import borrowed, cholesky_solve, multiply_rows
from .ascent import factorise, maximise
from .columns import combine, gram, invert, is_inflated, mirror
from .families import load_design, load_response, residuals
from .firth import maximise_penalised
from .layout import (
    COX,
    FIRTH,
    FITTED,
    GAUSSIAN,
    HAZARD,
    ILL_CONDITIONED,
    LINEAR,
    NO_EVENT,
    NO_FREEDOM,
    RESIDUAL,
    SPARE,
    WEIGHT,
    WIDE,
    Workspace,
    own,
    padded,
)
from .risk_sets import load_events, martingale_residuals, score_residuals
from .rough import factorise_roughly, load_rough, room_for_rough, start_roughly
from .secant import MEMORY


@kernel
def rows_in_use(order: Ints, family: int, ranking: Ints, y: Floats, weights: Floats) -> int:
    """List the rows of `ranking` that enter the likelihood in `order`, and return how many there are."""
    used = 0
    for row in ranking:
        order[used] = row
        used += weights[row] > 0
    while family == COX and used and not y[order[used - 1]]:  # Censored before the first event.
        used -= 1
    return used


@kernel
def _least_squares_step(columns: Floats, table: Floats, factor: Floats, beta: Floats, step: Floats) -> None:
    multiply_rows(step, columns, table[RESIDUAL], beta.size)
    cholesky_solve(factor, step)
    for j in range(beta.size):
        beta[j] += step[j]
    combine(table[LINEAR], columns, beta)


@kernel
def _sandwich(
    covariance: Floats, family: int, columns: Floats, table: Floats, groups: Ints, work: Workspace
) -> None:
    """Replace the inverse information by the sum of squares of the rows' influences. Spoils `columns` for Cox."""
    scratch = work.scratch
    if family == COX:
        score_residuals(scratch, columns, table, groups)
    influences, scores = (columns, scratch) if family == COX else (scratch, columns)
    for j in range(len(columns)):
        combine(influences[j], scores, covariance[j])
    for i in range(columns.shape[1]):
        table[SPARE, i] = 1.0 if family == COX else table[RESIDUAL, i] ** 2
    gram(covariance, influences, table[SPARE])
    mirror(covariance)


def room_for(family: int, n: int, p: int, is_sandwich: bool) -> tuple[Any, ...]:
    """The arrays in which `fit_batch` works."""
    columns, table = padded(p, n), padded(HAZARD + 1, n)
    scratch = padded(p, n if is_sandwich or family >= FIRTH else 0)
    squares = np.empty((p, p)), np.empty((p, p)), padded(p, p)
    vectors, pairs, lists = np.empty((4, p)), np.empty((MEMORY, 2, p + 1)), np.zeros((2, n + 1), np.int64)
    return columns, table, scratch, *squares, vectors, pairs, room_for_rough(family, columns), lists


@kernel
def fit_batch(
    family: int,
    X: Floats,
    y: Floats,
    weights: Floats,
    offset: Floats,
    time: Floats,
    ranking: Ints,
    is_sandwich: bool,
    floor: float,
    room: tuple[Any, ...],
    coefficients: Floats,
    covariances: Floats,
    outcomes: Ints,
) -> None:
    """Fill the last three arrays. Every input is a stack with an entry for each replicate, or one for all.

    `ranking` is the order of the rows. A design with a first pivot under `floor` is left as ILL_CONDITIONED, and
    so is one that inflates a variance 10/`floor` times, as a chain of close columns can with no small pivot.
    """
    p = X.shape[2]
    columns, table, scratch = borrowed(room[0]), borrowed(room[1]), borrowed(room[2])
    factor, square, inverse = borrowed(room[3]), borrowed(room[4]), borrowed(room[5])
    vectors, pairs, rough = borrowed(room[6]), borrowed(room[7]), borrowed(room[8])
    order, bounds = borrowed(room[9])[0], borrowed(room[9])[1]
    work = Workspace(factor, square, scratch, vectors, rough)
    coefficients, covariances = borrowed(coefficients), borrowed(covariances)
    has_same_rows = len(weights) == 1 and family != COX
    is_shared = has_same_rows and len(X) == 1
    used, groups, is_definite = 0, bounds[:1], False
    for r in range(len(outcomes)):
        beta, covariance = coefficients[r], covariances[r]
        beta.fill(0.0)
        if r == 0 or not has_same_rows:
            used = rows_in_use(order, family, own(ranking, r), own(y, r), own(weights, r))
        if r == 0 or not is_shared:
            load_design(columns, table, own(X, r), own(weights, r), order[:used])
            load_rough(rough, columns)
        if family != COX:
            load_response(family, table, own(y, r), own(offset, r), order[:used])
        elif used:
            count = load_events(columns, table, bounds, own(time, r), own(y, r), own(offset, r), order[:used])
            groups = bounds[:count]
            martingale_residuals(table, groups)
        else:
            outcomes[r] = NO_EVENT
            continue
        is_new = r == 0 or not (is_shared and family == GAUSSIAN)
        is_rough = factorise_roughly(table, work)
        if is_new:
            is_definite = is_rough or factorise(family, columns, table, groups, work, floor)
        if not is_definite:
            outcomes[r] = ILL_CONDITIONED
            continue
        is_rough &= p >= WIDE  # A narrow design takes only its information from the rough columns.
        if is_rough:
            start_roughly(beta, table, work)
        elif family != COX:
            _least_squares_step(columns, table, factor, beta, vectors[0])
        dispersion = 1.0
        if family == GAUSSIAN:
            residuals(family, table)
            _least_squares_step(columns, table, factor, beta, vectors[0])  # Mends the rounding of the first.
            residuals(family, table)
            dispersion = 0.0
            for i in range(used):
                dispersion += table[RESIDUAL, i] ** 2 / table[WEIGHT, i]
            dispersion /= used - p
            outcomes[r] = FITTED if used > p else NO_FREEDOM
        elif family == FIRTH:
            outcomes[r] = maximise_penalised(columns, table, groups, beta, work, pairs)
        else:
            outcomes[r] = maximise(family, columns, table, groups, beta, work, pairs, is_rough)
        if outcomes[r] != FITTED:
            continue
        if is_new:
            invert(inverse, factor, square)
            is_definite = not is_inflated(inverse, factor, 10 / floor)
        if not is_definite:
            outcomes[r] = ILL_CONDITIONED
            continue
        for j in range(p):
            for k in range(p):
                covariance[j, k] = inverse[j, k] * (1.0 if is_sandwich else dispersion)
        if is_sandwich:
            _sandwich(covariance, family, columns, table, groups, work)
