"""Count the permutations that are at least as extreme as the data, up to the very one at which there are enough."""

from typing import NamedTuple

import numpy as np

from ..checks import Bools, Floats, Ints
from ..jit import kernel

BELOW, ABOVE, UNDEFINED, DONE = range(4)


class Tails(NamedTuple):
    """Each replicate's range of `ties`, the count that is `enough` in each tail, and its four `counts` so far."""

    ties: Floats
    enough: Ints
    counts: Ints

    @classmethod
    def of(cls, replicates: int, enough: Ints) -> "Tails":
        return cls(np.empty((replicates, 2)), enough, np.zeros((replicates, 4), np.int64))

    def add(self, values: Floats, rows: Ints) -> Ints:
        """Count a row of values for each of the replicates, and return those that are still open."""
        is_open = np.empty(len(rows), np.bool_)
        _tally_rows(values, rows, *self, is_open)
        return rows[is_open]


@kernel
def tally(values: Floats, count: int, row: int, ties: Floats, enough: Ints, counts: Ints) -> bool:
    """Count a replicate's next values. Returns whether both tails have enough."""
    below, above = counts[row, BELOW], counts[row, ABOVE]
    undefined = done = 0
    while done < count and (below < enough[BELOW] or above < enough[ABOVE]):
        value = values[done]
        below += not value > ties[row, 1]  # So that NaN counts in both tails.
        above += not value < ties[row, 0]
        undefined += value != value
        done += 1
    counts[row, BELOW], counts[row, ABOVE] = below, above
    counts[row, UNDEFINED] += undefined
    counts[row, DONE] += done
    return bool(below >= enough[BELOW] and above >= enough[ABOVE])


@kernel
def _tally_rows(values: Floats, rows: Ints, ties: Floats, enough: Ints, counts: Ints, is_open: Bools) -> None:
    for r in range(len(rows)):
        is_open[r] = not tally(values[r], values.shape[1], rows[r], ties, enough, counts)
