"""The Gaussian, logistic and Poisson likelihoods, each with its canonical link."""

import math

import numpy as np

from ....checks import Floats, Ints
from ....jit import kernel
from .columns import exp
from .layout import CURVATURE, GAUSSIAN, LINEAR, OFFSET, POISSON, RESIDUAL, SIDE, WEIGHT, Y

LOGIT_START = math.log(3) + 4 / 3  # The working response of a success whose probability is taken to be 3/4.


@kernel
def load_design(columns: Floats, table: Floats, X: Floats, weights: Floats, order: Ints) -> None:
    """Copy the rows in `order`, and clear the rest."""
    used = order.size
    for i in range(used):
        table[WEIGHT, i] = weights[order[i]]
    for first in range(0, used, 4):  # The last four may repeat a row, which is then cleared.
        a, b = np.uint64(order[first]), np.uint64(order[min(first + 1, used - 1)])
        c, d = np.uint64(order[min(first + 2, used - 1)]), np.uint64(order[min(first + 3, used - 1)])
        for j in range(np.uint64(len(columns))):
            entries = X[a, j], X[b, j], X[c, j], X[d, j]
            for k in range(4):
                columns[j, np.uint64(first + k)] = entries[k]
    for i in range(used, columns.shape[1]):
        table[WEIGHT, i] = 0.0
    for j in range(len(columns)):
        for i in range(np.uint64(used), np.uint64(columns.shape[1])):
            columns[j, i] = 0.0


@kernel
def load_response(family: int, table: Floats, y: Floats, offset: Floats, order: Ints) -> None:
    """Copy the rows in `order`, and set up the weighted least squares that gives the first coefficients."""
    used = order.size
    for i in range(used):
        table[Y, i], table[OFFSET, i] = y[np.uint64(order[i])], offset[np.uint64(order[i])]
    for i in range(used, table.shape[1]):
        table[Y, i] = table[OFFSET, i] = table[SIDE, i] = table[CURVATURE, i] = table[RESIDUAL, i] = 0.0
    if family == POISSON:
        mean = table[Y].sum() / max(used, 1)
        shift = 0.1 * (mean if 0 < mean < 1 else 1.0)
        for i in range(used):
            start = table[Y, i] + shift
            table[SIDE, i], table[CURVATURE, i] = -1.0 * (table[Y, i] == 0), table[WEIGHT, i] * start
            table[RESIDUAL, i] = table[CURVATURE, i] * (math.log(start) - shift / start - table[OFFSET, i])
        return
    variance = 1.0 if family == GAUSSIAN else 0.25
    for i in range(used):
        value = table[Y, i]
        working = value if family == GAUSSIAN else LOGIT_START * (2 * value - 1)
        table[SIDE, i], table[CURVATURE, i] = (
            1.0 * (value == 1) - 1.0 * (value == 0),
            variance * table[WEIGHT, i],
        )
        table[RESIDUAL, i] = table[CURVATURE, i] * (working - table[OFFSET, i])


@kernel(fastmath={"contract"})
def residuals(family: int, table: Floats) -> None:
    """The first and second derivatives of each observation's log likelihood in its predictor."""
    y, weight, offset, linear = table[Y], table[WEIGHT], table[OFFSET], table[LINEAR]
    residual, curvature = table[RESIDUAL], table[CURVATURE]
    if family == GAUSSIAN:
        for i in range(y.size):
            residual[i] = weight[i] * (y[i] - offset[i] - linear[i])
    elif family == POISSON:
        for i in range(y.size):
            mean = exp(linear[i] + offset[i])
            residual[i], curvature[i] = weight[i] * (y[i] - mean), weight[i] * mean
    else:
        for i in range(y.size):
            predictor = linear[i] + offset[i]
            odds = exp(-abs(predictor))
            likely = 1 / (1 + odds)
            unlikely = odds * likely  # Not 1 − likely, which would round to 0 and hide separation.
            residual[i] = weight[i] * (y[i] - 1 + unlikely if predictor > 0 else y[i] - unlikely)
            curvature[i] = weight[i] * likely * unlikely


@kernel
def extent(change: Floats, side: Floats) -> tuple[float, float]:
    """The largest change of a predictor, and the largest in a direction that would in the end lose likelihood."""
    # Sizes are ordered as their bits are, and a maximum of integers can be vectorised.
    largest = against = np.int64(0)
    for i in range(change.size):
        bits = np.float64(abs(change[i])).view(np.int64)
        largest = np.maximum(largest, bits)
        against = np.maximum(against, 0 if side[i] * change[i] > 0 else bits)
    return np.int64(largest).view(np.float64), np.int64(against).view(np.float64)
