"""Limited-memory BFGS steps on top of a Cholesky factor, for when the true Hessian is dear."""

from ....checks import Floats
from ....jit import kernel
from ...kernels.dense import cholesky_solve, dot

MEMORY = 10


@kernel
def remember(pairs: Floats, count: int, step: Floats, before: Floats, after: Floats) -> int:
    """Add a step and the fall of the score along it to `pairs` (MEMORY, 2, p + 1). Returns their new count."""
    p, curvature = step.size, dot(step, before) - dot(step, after)
    if not curvature > 0:
        return 0
    slot = count % MEMORY
    for j in range(p):
        pairs[slot, 0, j], pairs[slot, 1, j] = step[j], before[j] - after[j]
    pairs[slot, 0, p] = curvature
    return count + 1


@kernel
def last_scale(factor: Floats, pairs: Floats, count: int, spare: Floats) -> float:
    """The factor's curvature along the last step, over the true one."""
    if not count:
        return 1.0
    p, slot = len(factor), (count - 1) % MEMORY
    for k in range(p):
        along, spare[k] = pairs[slot, 0, k], 0.0
        for j in range(k + 1):
            spare[j] += factor[k, j] * along
    return float(dot(spare, spare) / pairs[slot, 0, p])


@kernel
def secant_step(step: Floats, score: Floats, factor: Floats, pairs: Floats, count: int, scale: float) -> None:
    """The two-loop recursion. It starts from the factor's matrix, divided by `scale`."""
    p, first = step.size, max(count - MEMORY, 0)
    for j in range(p):
        step[j] = score[j]
    for index in range(count - 1, first - 1, -1):
        slot = index % MEMORY
        share = pairs[slot, 1, p] = dot(step, pairs[slot, 0]) / pairs[slot, 0, p]
        for j in range(p):
            step[j] -= share * pairs[slot, 1, j]
    cholesky_solve(factor, step)
    for j in range(p):
        step[j] *= scale
    for index in range(first, count):
        slot = index % MEMORY
        share = pairs[slot, 1, p] - dot(step, pairs[slot, 1]) / pairs[slot, 0, p]
        for j in range(p):
            step[j] += share * pairs[slot, 0, j]
