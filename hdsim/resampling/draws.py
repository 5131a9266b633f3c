"""Resamples, made a few at a time.

Resample b of a replicate depends on that replicate's key and on b alone. So neither the size of a chunk nor an
early stop changes it, and arrays that share keys are resampled by the same rows.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..checks import Floats, Ints
from ..errors import InputError
from ..jit import frozen, kernel
from ..regression.kernels.dense import aligned
from ..splitmix import Keys, as_uniform, new_keys, skipped, word

# The rules. CHOOSE takes observation i or i + n, with equal chances; LEAVE_OUT omits observation b.
KEEP, LEAVE_OUT, REPLACE, SHUFFLE, CHOOSE = range(5)
PICKS = 1536  # Random indices are drawn about this many at a time, in a loop that the compiler vectorises.

# One sample of many resamples: array[:, low:high]. Compiled code cuts each row itself, which keeps it contiguous.
Piece = tuple[Floats, int, int]
# Kernels move numbers as 64-bit words, which is quicker, and lets positions be resampled in the same way.
Words = Keys


def keys_from(rng: np.random.Generator, replicates: int, samples: int = 1) -> Keys:
    """A key for each sample and replicate. The first replicates have the same keys in a longer batch."""
    if not isinstance(rng, np.random.Generator):
        raise InputError(
            f"rng must be a Generator, such as np.random.default_rng(0), not {type(rng).__name__}"
        )
    return new_keys(rng, (replicates, samples)).T


@kernel(forceinline=True)
def _shuffle(x: Words, picks: Ints, count: int, n: int, out: Words) -> None:
    """Fisher and Yates's shuffle, which builds the copy as it goes. Two at a time keep the processor busier."""
    for b in range(0, count - 1, 2):
        one, other = np.uint64(b * n), np.uint64(b * n + n)
        for i in range(np.uint64(n)):
            value, there, yonder = x[i], one + picks[one + i], other + picks[other + i]
            out[one + i] = out[there]
            out[there] = value
            out[other + i] = out[yonder]
            out[yonder] = value
    last = np.uint64((count - 1) * n)
    for i in range(np.uint64(n * (count % 2))):
        there = last + picks[last + i]
        out[last + i] = out[there]
        out[there] = x[i]


@kernel(forceinline=True)
def _arrange(rule: int, x: Words, picks: Ints, first: int, count: int, n: int, out: Words) -> None:
    """Write `count` resamples of x, of size n. Unsigned indices spare a test of their sign."""
    if rule == REPLACE:
        for at in range(count * n):
            out[at] = x[picks[at]]
    elif rule == SHUFFLE:
        _shuffle(x, picks, count, n, out)
    else:
        for b in range(count):
            gap = first + b if rule == LEAVE_OUT else n
            for i in range(n):
                here = np.uint64(b * n + i)
                out[here] = x[np.uint64(i + (n * picks[here] if rule == CHOOSE else i >= gap))]


@kernel
def draw(
    layout: Ints,
    values: Words,
    keys: Keys,
    choices: Floats,
    picks: Ints,
    positions: Words,
    row: int,
    first: int,
    count: int,
    room: Words,
    at: int,
) -> None:
    """Put `count` resamples of a replicate, from its resample `first`, in a room from place `at` on.

    For each array, `layout` has its rule, the observations in a resample, the numbers in each, where it starts in a
    row of `values`, and where it ends in a resample. Each pick is among so many `choices`. The first row of
    `positions` is 0, 1, 2... if some observation is a row, and the second is spare.
    """
    places = room.size // layout[-1, -1]
    for j in range(len(layout)):
        rule, n, width, offset, end = layout[j, 0], layout[j, 1], layout[j, 2], layout[j, 3], layout[j, 4]
        key, x, out = (
            skipped(keys[j, row], first * n),
            values[row, offset:],
            room[places * end - (places - at) * n * width :],
        )
        wanted = count * n if rule >= REPLACE else 0
        for i in range(wanted):  # In two loops, whose shorter chains of operations overlap better.
            positions[1, i], key = word(key, 0), skipped(key, 1)
        for i in range(wanted):
            picks[i] = np.uint32(as_uniform(positions[1, i]) * choices[j, i])
        is_row = width > 1  # If an observation is a row of numbers, its position is resampled.
        _arrange(rule, positions[0] if is_row else x, picks, first, count, n, positions[1] if is_row else out)
        for i in range(count * n * is_row):
            there, here = positions[1, i] * np.uint64(width), np.uint64(i * width)
            for k in range(np.uint64(width)):
                out[here + k] = x[there + k]


@kernel
def _fill(arrays: tuple[Ints, ...], group: int, rows: Ints, start: int, count: int, room: Words) -> None:
    layout, values, keys, choices, picks, positions = arrays
    for r in range(len(rows)):
        for low in range(0, count, group):
            draw(
                layout,
                values,
                keys,
                choices,
                picks,
                positions,
                rows[r],
                start + low,
                min(group, count - low),
                room,
                r * count + low,
            )


class Pooled:
    """Arrays (replicates, observations, ...) side by side, so that one kernel reads them all."""

    def __init__(self, arrays: list[Floats]) -> None:
        self.arrays = arrays
        rows = [array.reshape(len(array), -1) for array in arrays]
        self.values = frozen(np.hstack(rows) if len(rows) > 1 else rows[0]).view(np.uint64)


class Draws:
    """The resamples of a pool, with a rule and keys for each of its arrays, or the same for them all.

    If it `is_joined`, the arrays are resampled as one, which is then cut into samples of their sizes.
    """

    def __init__(
        self, pool: Pooled, rules: int | Sequence[int], keys: Keys | None = None, is_joined: bool = False
    ) -> None:
        shapes = [array.shape[1:] for array in pool.arrays]
        self._sizes = [shape[0] for shape in shapes] if is_joined else []
        shapes = [(sum(self._sizes), *shapes[0][1:])] if is_joined else shapes
        count, self._shapes, self.numbers = len(shapes), [], 0  # `numbers` is the size of one resample.
        layout, offset = np.empty((count, 5), np.int64), 0
        for j, (n, *entry) in enumerate(shapes):
            rule, width = rules if isinstance(rules, int) else rules[j], math.prod(entry)
            size = n // 2 if rule == CHOOSE else n - (rule == LEAVE_OUT)
            self._shapes.append((size, *entry))
            self.numbers += size * width
            layout[j] = rule, size, width, offset, self.numbers
            offset += n * width
        longest = max(shape[0] for shape in shapes)
        is_random, has_rows = bool(layout[:, 0].max() >= REPLACE), bool(layout[:, 2].max() > 1)
        self.group = max(PICKS // (2 * longest) * 2, 1)  # The most resamples that `draw` makes at once.
        # A jackknife of k samples has k of these, so none takes room that its rules leave unused.
        drawn, spaced = (self.group * longest * is_used for is_used in (is_random, is_random or has_rows))
        choices, positions = aligned(count, drawn), aligned(2, spaced).view(np.uint64)
        picks = aligned(1, (drawn + 1) // 2)[0].view(np.uint32)
        positions[0, : longest * has_rows] = np.arange(longest * has_rows)
        for j, (rule, n) in enumerate(layout[:, :2].tolist()):
            if rule >= REPLACE:
                among = np.arange(1, n + 1) if rule == SHUFFLE else n if rule == REPLACE else 2
                choices[j, : self.group * n].reshape(self.group, n)[:] = among
        keys = frozen(np.broadcast_to(np.uint64(0) if keys is None else keys, (count, len(pool.values))))
        self.arrays = layout, pool.values, keys, choices, picks, positions

    def room(self, places: int) -> tuple[Words, list[Piece]]:
        """Room for so many resamples, and the samples within it, with the resample on their first axis."""
        room, pieces, at = aligned(places, self.numbers).reshape(-1), [], 0
        for shape in self._shapes:
            array = room[at : (at := at + places * math.prod(shape))].reshape(places, *shape)
            pieces += [(array, *ends) for ends in pairwise([0, *accumulate(self._sizes or shape[:1])])]
        return room.view(np.uint64), pieces

    def pieces(self, rows: Ints, start: int, count: int) -> list[Piece]:
        """`count` resamples for each of the rows, one after another."""
        room, pieces = self.room(len(rows) * count)
        _fill(self.arrays, self.group, rows, start, count, room)
        return pieces
