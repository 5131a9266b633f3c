"""The resamples against a plain reference in Python's integers, so that a seed keeps its numbers."""

from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hdsim import splitmix
from hdsim.resampling.draws import CHOOSE, KEEP, LEAVE_OUT, REPLACE, SHUFFLE, Draws, Pooled


def word(key, index):
    z = (key + index * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def uniform(key, index):
    return float(Fraction(2 * (word(key, index) >> 12) + 1, 2**53))


def positions(rule, key, b, n):
    if rule in (KEEP, LEAVE_OUT):
        return [i for i in range(n) if rule == KEEP or i != b]
    if rule == CHOOSE:
        return [i + n // 2 * int(2 * uniform(key, b * (n // 2) + i)) for i in range(n // 2)]
    if rule == REPLACE:
        return [int(n * uniform(key, b * n + i)) for i in range(n)]
    order = list(range(n))
    for i in range(n):
        j = int((i + 1) * uniform(key, b * n + i))
        order[i], order[j] = order[j], order[i]
    return order


def test_the_stream_is_splitmix64():
    # The first outputs of the generator's reference program, for the seed 1234567.
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [splitmix.word(np.uint64(1234567), i) for i in (1, 2, 3)] == published
    assert all(splitmix.uniform(np.uint64(5), i) == uniform(5, i) for i in range(200))


ARRAY = st.tuples(
    st.sampled_from([KEEP, LEAVE_OUT, REPLACE, SHUFFLE, CHOOSE]),
    st.sampled_from([12, 14, 170, 600]),
    st.sampled_from([(), (1,), (3,), (2, 2)]),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(ARRAY, min_size=1, max_size=3), st.integers(0, 3), st.integers(1, 9))
def test_each_array_is_resampled_by_its_own_rule_and_key(kinds, start, count):
    rng, rows = np.random.default_rng(0), np.array([2, 0])
    arrays = [rng.normal(size=(3, n, *entry)) for _, n, entry in kinds]
    rules, keys = [rule for rule, *_ in kinds], splitmix.new_keys(rng, (len(kinds), 3))
    pieces = Draws(Pooled(arrays), rules, keys).pieces(rows, start, count)
    for (drawn, low, high), array, rule, own in zip(pieces, arrays, rules, keys.tolist(), strict=True):
        expected = [
            array[row, positions(rule, own[row], start + b, array.shape[1])]
            for row in rows
            for b in range(count)
        ]
        np.testing.assert_array_equal(drawn[:, low:high], expected, strict=True)


def test_joined_arrays_are_shuffled_as_one_and_cut_to_their_sizes():
    x, y = np.random.default_rng(0).normal(size=(2, 1, 9, 2))
    draws = Draws(Pooled([x[:, :4], y]), SHUFFLE, np.array([7], np.uint64), is_joined=True)
    whole = np.concatenate([x[0, :4], y[0]])[[positions(SHUFFLE, 7, b, 13) for b in range(3)]]
    first, second = (array[:, low:high] for array, low, high in draws.pieces(np.array([0]), 0, 3))
    assert np.array_equal(first, whole[:, :4]) and np.array_equal(second, whole[:, 4:])
