"""Apply a Numba function of one resample to many resamples, in a compiled loop."""

import functools
import inspect
import time
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted, overload

from ..checks import Floats, Ints
from ..errors import InputError
from ..regression.kernels.dense import borrowed
from .draws import Draws, Piece, draw
from .tails import Tails, tally

BETWEEN_LOOKS = 8  # A replicate that may stop draws at most so many resamples at a time.
# Python sees Ctrl-C only between calls of the loop. The first call draws so many numbers, and one that ends within
# so many seconds lets the next draw several times more.
FIRST_CALL, QUICK, GROWTH = 2**16, 0.02, 8


def is_compiled(function: Any) -> bool:
    return bool(is_jitted(function.func if isinstance(function, functools.partial) else function))


def _row(pieces: Any, at: int) -> Any:
    """The samples of one resample."""
    return tuple(array[at, low:high] for array, low, high in pieces)


@overload(_row)
def _compiled_row(pieces, at):  # type: ignore[no-untyped-def]  # Numba wants the signature of the lambdas.
    if len(pieces) == 0:
        return lambda pieces, at: ()
    return lambda pieces, at: (
        (borrowed(pieces[0][0])[at, pieces[0][1] : pieces[0][2]],) + _row(pieces[1:], at)  # noqa: RUF005
    )


@functools.lru_cache(maxsize=32)
def _loop(function: Any, build: object) -> Any:
    """The loop holds a copy of the function's machine code, so each `build` of the function has its own."""

    def loop(
        arrays: Any, room: Any, pieces: Any, fixed: Any, wanted: Any, tails: Any, out: Floats, flat: Floats
    ) -> tuple[int, int]:
        """Go on from a row and a resample until the allowance of resamples is spent, and return the next such pair."""
        rows, start, count, top, done, allowance = wanted
        (ties, enough, counts), group = tails, len(pieces[0][0])
        # A call with *arrays would count the references to each of them, which takes a twentieth of the time.
        layout, values, keys, choices, picks, positions = arrays
        is_counting = len(counts) > 0  # Then the values are not kept.
        for r in range(top, len(rows)):
            for low in range(done, count, group):
                if allowance <= 0:
                    return r, low
                allowance -= group
                size, at = min(group, count - low), 0 if is_counting else r * count + low
                draw(layout, values, keys, choices, picks, positions, rows[r], start + low, size, room, 0)
                for b in range(size):
                    out[at + b] = function(*(_row(pieces, b) + fixed))
                if is_counting and tally(flat, size, rows[r], ties, enough, counts):
                    break
            done = 0
        return len(rows), 0

    return numba.njit(loop)


class ResampleLoop:
    """A compiled function, and the loop that gives it resamples while they are in the nearest cache."""

    def __init__(self, name: str, given: Any, pieces: list[Piece]) -> None:
        is_partial = isinstance(given, functools.partial)
        function, named = (given.func, given.keywords) if is_partial else (given, {})
        if is_partial and given.args:
            raise InputError(f"{name}: fix the further arguments of a compiled function by name")
        bound = inspect.signature(function.py_func).bind(*_row(pieces, 0), **named)
        bound.apply_defaults()
        try:
            result = function(*bound.args)
        except numba.NumbaError as error:
            cause = " ".join(" ".join(str(error).splitlines()[1:6]).split())
            raise InputError(f"{name}: Numba cannot compile it for one resample: {cause}") from error
        if np.asarray(result).dtype.kind not in "biuf":
            raise InputError(f"{name} must return real numbers, not {type(result).__name__}")
        self._fixed, self._shape = bound.args[len(pieces) :], np.shape(result)
        self._loop = _loop(function, next(iter(function.overloads.values())).entry_point)
        self._numbers = FIRST_CALL

    def _run(
        self, draws: Draws, group: int, wanted: tuple[Ints, int, int], tails: Tails, out: Floats
    ) -> None:
        room, pieces = draws.room(group)
        given, results = (
            (draws.arrays, room, tuple(pieces), self._fixed),
            (tuple(tails), out, out.reshape(-1)),
        )
        top = done = 0
        while top < len(wanted[0]):
            allowance, began = self._numbers // draws.numbers + 1, time.perf_counter()
            top, done = self._loop(*given, (*wanted, top, done, allowance), *results)
            if top < len(wanted[0]) and time.perf_counter() - began < QUICK:
                self._numbers *= GROWTH

    def on(self, draws: Draws, rows: Ints, start: int, count: int) -> Floats:
        """The values on `count` resamples from `start`, with the shape (rows, count, ...)."""
        out = np.empty((len(rows) * count, *self._shape))
        self._run(draws, draws.group, (rows, start, count), Tails.of(0, np.zeros(2, np.int64)), out)
        return out.reshape(len(rows), count, *self._shape)

    def count(self, draws: Draws, rows: Ints, start: int, count: int, tails: Tails) -> None:
        """Add such values to the tails. Each replicate stops as soon as it has enough."""
        group = min(draws.group, BETWEEN_LOOKS)
        self._run(draws, group, (rows, start, count), tails, np.empty(group))
