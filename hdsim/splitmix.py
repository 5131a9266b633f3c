"""Random numbers addressed by a key and an index, so that a draw is the same whatever is read first.

`word(key, i)` is output i of SplitMix64 seeded with `key`. A word serves as the key of a further stream.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

Keys = NDArray[np.uint64]
ONE = np.float64(1).view(np.uint64)


def new_keys(rng: np.random.Generator, shape: int | tuple[int, ...]) -> Keys:
    """Independent keys."""
    return rng.integers(2**64, size=shape, dtype=np.uint64)


@kernel
def skipped(key: np.uint64, count: int) -> np.uint64:
    """The key of the same stream without its first `count` words."""
    return key + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)


@kernel
def word(key: np.uint64, index: int) -> np.uint64:
    """64 random bits."""
    z = skipped(key, index)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def as_uniform(bits: np.uint64) -> float:
    """Uniform on (0, 1), never an end point."""
    # 52 bits under the exponent of 1 make a number in [1, 2), and the subtraction is exact.
    return np.uint64(bits >> np.uint64(12) | ONE).view(np.float64) - (1 - 2.0**-53)


@kernel
def uniform(key: np.uint64, index: int) -> float:
    return as_uniform(word(key, index))
