"""What the kernels share: the codes of models and outcomes, and the table of numbers for each observation."""

from typing import NamedTuple

import numpy as np

from ....checks import Floats
from ....jit import kernel
from ...kernels.dense import aligned

GAUSSIAN, LOGISTIC, POISSON, FIRTH, COX = range(5)
# UNDECIDED and ILL_CONDITIONED ask the caller for more work, and never reach a user.
FITTED, SEPARATED, NOT_CONVERGED, DEPENDENT, NO_EVENT, NO_FREEDOM, UNDECIDED, ILL_CONDITIONED = range(8)

# The rows of the table. SIDE is the sign in which an observation's predictor can run off at no loss, or 0.
# LINEAR is Xb without the offset, and MOVE is its change in a step. The score is X' RESIDUAL.
Y, WEIGHT, OFFSET, SIDE, LINEAR, MOVE, RESIDUAL, CURVATURE, SPARE = range(9)
# For the Cox model. RISK is the weight times exp(predictor), and TOTAL is its sum over Efron's risk set.
# A tied event keeps the part KEEP of its group in that set, and has the group's mean weight SHARE.
# Each risk set is measured against its own largest term, so none can vanish; DECAY converts from the one above.
RISK, TOTAL, KEEP, SHARE, DECAY, HAZARD = range(9, 15)

LANES = 16  # Columns are padded with rows of no weight, so that vector loops have no slow remainder.
SINGULAR = 1e-13  # A pivot under this share of its diagonal entry is mostly rounding.
WIDE = 20  # From this many columns, an information matrix costs several steps that do without one.


class Workspace(NamedTuple):
    """Two matrices of p by p, one like the design, four vectors of p, and the design in single precision."""

    factor: Floats
    square: Floats
    scratch: Floats
    vectors: Floats
    rough: Floats


@kernel
def padded(rows: int, n: int) -> Floats:
    """Zeros, with room for `n` observations in each row."""
    width = (n + LANES - 1) // LANES * LANES
    matrix = aligned(rows, width + LANES * (width % 512 == 0))  # Rows 4 kB apart would compete for the cache.
    matrix.fill(0.0)
    return matrix


@kernel(forceinline=True)
def own(stack: Floats, replicate: int) -> Floats:
    """A replicate's entry of a stack, which has one entry if all share it."""
    return stack[np.minimum(replicate, len(stack) - 1)]
