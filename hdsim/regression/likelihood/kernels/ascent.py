"""Newton's method for a concave likelihood, which ends with a proof that a maximum exists or that none does.

If a Newton step changes no predictor by as much as 1, its linearised residuals keep their signs and are orthogonal
to X. By Stiemke's lemma no direction then separates the data. So convergence is judged on the predictors, where
separated data can never pass. A step that moves no predictor against its observation is a separating direction.
"""

import numpy as np

from ....checks import Floats, Ints
from ....jit import kernel
from ...kernels.dense import cholesky_solve, dot, multiply_rows
from .columns import combine, factor_of, gram
from .families import extent, residuals
from .layout import (
    COX,
    CURVATURE,
    FITTED,
    LINEAR,
    MOVE,
    RESIDUAL,
    SEPARATED,
    SIDE,
    SINGULAR,
    SPARE,
    UNDECIDED,
    WEIGHT,
    WIDE,
    Workspace,
)
from .risk_sets import martingale_residuals, rank_extent, subtract_risk_means
from .rough import ROUGH_STEP, combine_roughly, factorise_roughly, update_score
from .secant import last_scale, remember, secant_step

CONVERGED = 1e-9  # The last step's change of a predictor. It bounds the relative error of the information.
ROUNDING = 1e-6  # Steps under this size that no longer shrink are rounding.
OVERLAP = 1e-9  # A move against an observation under this share of the largest move counts as none.
SMALL_STEP = 2e-3  # After a step under this size, the last information serves for the next cheap step.
MOST_STEPS, MOST_CHEAP_STEPS, MOST_HALVINGS = 100, 25, 60


@kernel(forceinline=True)
def factorise(
    family: int, columns: Floats, table: Floats, groups: Ints, work: Workspace, floor: float
) -> bool:
    """Put the Cholesky factor of the information in `work.factor`. False at a pivot under `floor` times its terms."""
    factor, square = work.factor, work.square
    gram(factor, columns, table[CURVATURE])
    if family == COX:
        subtract_risk_means(factor, square, work.scratch, columns, table, groups)
    is_definite = factor_of(factor, work.vectors[3], floor)
    if family == COX:
        for j in range(len(factor)):
            is_definite &= factor[j, j] ** 2 > floor * square[j, j]
    return bool(is_definite)


@kernel(forceinline=True)
def _extent(family: int, change: Floats, table: Floats, groups: Ints) -> tuple[float, float]:
    return rank_extent(change, table, groups) if family == COX else extent(change, table[SIDE])


@kernel(forceinline=True)
def _separates(family: int, size: float, against: float, table: Floats, groups: Ints) -> bool:
    """Whether the last step, or the fit so far, is a separating direction."""
    if against <= OVERLAP * size:
        return True
    size, against = _extent(family, table[LINEAR], table, groups)
    return bool(against == 0 and size > 0.5)


@kernel(forceinline=True)
def _is_near(size: float, last_size: float, is_secant: bool) -> bool:
    """Whether the next step will probably be the last. A wrong yes costs secant steps much, and Newton's little."""
    rate = min(size / last_size, 1.0)
    return (4 * size * rate if is_secant else size * rate * rate / 10) <= CONVERGED


@kernel
def maximise(
    family: int,
    columns: Floats,
    table: Floats,
    groups: Ints,
    beta: Floats,
    work: Workspace,
    pairs: Floats,
    is_rough: bool,
) -> int:
    """Climb from `beta`, where the table holds Xb and `work.factor` is that of some information matrix.

    Returns FITTED with the factor at the maximum in `work.factor`, SEPARATED or UNDECIDED.

    Cheap steps come first. For a narrow design they take the information from the rough columns. For a wide one they
    are secant steps, whose products also come from those columns while `is_rough`. No verdict rests on that precision.
    """
    p, linear, move, residual = beta.size, table[LINEAR], table[MOVE], table[RESIDUAL]
    score, before, step = work.vectors[0], work.vectors[1], work.vectors[2]
    cheap_steps, count, size, slope = MOST_CHEAP_STEPS * (p >= WIDE or work.rough.size > 0), 0, 0.0, 0.0
    last_size, last_exact = 0.0, np.inf
    first_curvature = dot(table[CURVATURE], table[WEIGHT]) if is_rough else 0.0
    # The predictors are clean if they were last found in double precision.
    is_clean, was_cleaned = not is_rough, False
    for iteration in range(MOST_STEPS + cheap_steps):
        for _ in range(MOST_HALVINGS):
            if family == COX:
                martingale_residuals(table, groups)
            else:
                residuals(family, table)
            if is_clean:
                multiply_rows(score, columns, residual, p)
                for i in range(residual.size * is_rough):
                    table[SPARE, i] = residual[i]
            else:
                update_score(score, table, work)
            # By concavity a step that still points uphill has gained. So has a Newton step of size under 1,
            # which turns the slope back by at most e − 2 of itself. No logarithm is needed.
            if size < ROUNDING or dot(step, score) >= (-0.75 * slope if size <= 1 else 0.0):
                break
            size, slope = size / 2, slope / 2
            for j in range(p):
                step[j] /= 2
                beta[j] -= step[j]
            combine(linear, columns, beta)
            is_clean = True
        is_current = 0 < size < SMALL_STEP
        if iteration < cheap_steps and p < WIDE and not (is_current or factorise_roughly(table, work)):
            cheap_steps = 0
        is_exact = iteration >= cheap_steps
        is_secant = not is_exact and p >= WIDE
        if is_exact and not factorise(family, columns, table, groups, work, SINGULAR):
            return UNDECIDED
        if is_secant:
            count = remember(pairs, count, step, before, score) if iteration else 0
            if is_rough and size < 0.5:  # Near the maximum the mean curvature serves, and is quicker to find.
                scale = first_curvature / dot(table[CURVATURE], table[WEIGHT])
            else:
                scale = last_scale(work.factor, pairs, count, work.vectors[3])
            secant_step(step, score, work.factor, pairs, count, scale)
        else:
            for j in range(p):
                step[j] = score[j]
            cholesky_solve(work.factor, step)
        if is_rough:
            combine_roughly(move, work.rough, step)
        else:
            combine(move, columns, step)
        size, against = _extent(family, move, table, groups)
        if not size < np.inf:
            return UNDECIDED
        slope = dot(step, score)
        for j in range(p):
            beta[j] += step[j]
            before[j] = score[j]
        if is_exact and (size <= CONVERGED or last_exact / 2 <= size <= ROUNDING):
            return FITTED
        if size == 0 or _is_near(size, last_size, is_secant):
            cheap_steps = 0
        last_size, last_exact = size, size if is_exact else np.inf
        for i in range(linear.size):
            linear[i] += move[i]
        is_separated = size > 0.5 and iteration > 1 and _separates(family, size, against, table, groups)
        if is_rough:
            is_rough = not is_separated and iteration + 1 < cheap_steps
            is_clean = not is_rough or (size < ROUGH_STEP and not was_cleaned)
            if is_clean:
                combine(linear, columns, beta)
                was_cleaned = True
        elif is_separated:
            return SEPARATED
    return UNDECIDED
