"""Permutation tests against SciPy's complete enumeration, and the early stop against the full test."""

import _thread
import math
import signal
import threading
from functools import partial

import numba
import numpy as np
import pytest
from scipy import stats

from hdsim import InputError
from hdsim.resampling import permutation, permutation_test, statistics

rng = np.random.default_rng
ALTERNATIVES = ["two-sided", "less", "greater"]
X, Y = np.array([1.0, 2, 2, 3, 7, 5]), np.array([0.0, 2, 1, 1, 4, 6])  # With ties.


def difference(x, y, axis):
    return x.mean(axis=axis) - y.mean(axis=axis)


@numba.njit
def compiled_difference(x, y):
    return x.mean() - y.mean()


def copies(data, count):
    return tuple(np.tile(sample, (count, 1)) for sample in data)


def test_the_result_has_the_observed_statistic():
    assert permutation_test((X, Y[:4]), rng=rng(0))["estimate"] == pytest.approx(X.mean() - Y[:4].mean())
    found = permutation_test((X, Y), rng=rng(0), permute="order")
    assert found["estimate"] == pytest.approx(stats.pearsonr(X, Y).statistic)


@pytest.mark.parametrize("alternative", ["less", "greater"])
@pytest.mark.parametrize(
    ("data", "permute", "statistic", "kind"),
    [
        ((X, Y[:4]), "groups", difference, "independent"),
        ((X[:3], Y[:2], X[3:]), "groups", lambda *s, axis: stats.f_oneway(*s, axis=axis)[0], "independent"),
        ((X - Y,), "signs", np.mean, "samples"),
        ((X, Y), "within_pairs", lambda x, y, axis: x.std(axis=axis) - y.std(axis=axis), "samples"),
        ((X,), "order", lambda x, axis: (np.diff(x, axis=axis) ** 2).sum(axis=axis), "pairings"),
        ((X[:4], Y[:4]), "order", lambda x, y, axis: (x * y).sum(axis=axis), "pairings"),
    ],
)
def test_the_count_is_binomial_about_the_exact_p_value(data, permute, statistic, kind, alternative):
    exact = stats.permutation_test(
        data, statistic, permutation_type=kind, n_resamples=np.inf, alternative=alternative
    ).pvalue
    found = permutation_test(
        copies(data, 500), statistic, rng=rng(0), permute=permute, alternative=alternative, permutations=99
    )
    counts = found["pvalue"] * 100 - 1
    assert counts == pytest.approx(counts.round())
    assert stats.binomtest(round(counts.sum()), 500 * 99, exact).pvalue > 1e-4
    # Replicates that shared their permutations would have no variance.
    variance, kurtosis = stats.binom.stats(99, exact, moments="vk")
    assert abs(counts.var() - variance) <= 4 * variance * math.sqrt((2 + kurtosis) / 500)


def test_every_order_is_equally_likely_whatever_the_last_one_was():
    seen = []

    def code(x, y):
        seen.append(np.hstack([x, y]) @ [64, 16, 4, 1])
        return seen[-1]

    permutation_test((np.arange(2), np.arange(2, 4)), code, rng=rng(0), permutations=40_000)
    kinds, orders = np.unique(np.concatenate(seen[1:]), return_inverse=True)
    assert len(kinds) == 24
    assert stats.chisquare(np.bincount(24 * orders[::2] + orders[1::2], minlength=576)).pvalue > 1e-3


def test_two_sides_double_the_smaller_p_value():
    data = tuple(rng(1).normal(size=(2, 50, 8)))
    both, less, greater = (permutation_test(data, rng=rng(0), alternative=a)["pvalue"] for a in ALTERNATIVES)
    assert np.array_equal(both, np.minimum(2 * np.minimum(less, greater), 1))


def test_the_data_count_as_one_permutation():
    x = np.arange(30.0)
    assert permutation_test((x + 100, x), rng=rng(0), alternative="greater")["pvalue"] == 1 / 1000
    null = tuple(rng(1).exponential(size=(2, 20_000, 15)))
    p = permutation_test(null, rng=rng(0), alternative="less", permutations=9)["pvalue"]
    assert stats.chisquare(np.bincount(np.round(10 * p).astype(int), minlength=11)[1:]).pvalue > 1e-3


@pytest.mark.parametrize("seed", range(30))
def test_the_early_stop_makes_the_decision_of_the_full_test(seed, monkeypatch):
    draw = rng(seed)
    data = tuple(draw.normal(size=(2, 150, 9)).round(draw.choice([0, 8])) + np.array([0, 0.5])[:, None, None])
    level = draw.choice([0.05, 0.1, 0.29, 0.57])
    run = partial(
        permutation_test,
        data,
        lambda x, y: np.where(x[:, 0] > 2, np.nan, difference(x, y, 1)),
        permute=draw.choice(["groups", "within_pairs"]),
        alternative=draw.choice(ALTERNATIVES),
        permutations=draw.choice([39, 99, 100, 199, 250]),
    )
    full, early = run(rng=rng(seed)), run(rng=rng(seed), stop_above=level)
    rejected = full["pvalue"] <= level
    assert np.array_equal(early["pvalue"] <= level, rejected)
    assert np.array_equal(early["pvalue"][rejected], full["pvalue"][rejected])
    assert np.nansum(early["permutations"]) < np.nansum(full["permutations"])
    monkeypatch.setattr(statistics, "CHUNK", 500)
    monkeypatch.setattr(permutation, "HELD", 1000)
    np.testing.assert_equal(run(rng=rng(seed), stop_above=level), early)


def test_stopped_p_values_are_valid_and_cost_what_theory_says():
    null = tuple(rng(1).normal(size=(2, 10_000, 15)))
    found = permutation_test(null, rng=rng(0), alternative="greater", permutations=199, stop_above=0.05)
    assert stats.binomtest(int((found["pvalue"] <= 0.05).sum()), 10_000, 0.05).pvalue > 1e-3
    for level in 0.1, 0.3, 0.7:
        rejections = int((found["pvalue"] <= level).sum())
        assert stats.binomtest(rejections, 10_000, level, alternative="greater").pvalue > 1e-3
    # After m permutations the count is uniform on 0, ..., m, and the test goes on while it is under 10.
    expected = np.minimum(10 / np.arange(1, 200), 1).sum()
    assert abs(found["permutations"].mean() - expected) < 4 * stats.sem(found["permutations"])


@pytest.mark.parametrize(("scale", "shift"), [(0.1, 0), (0.1, 1000.3), (1e-30, 0), (1e30 / 3, 0)])
def test_ties_survive_rounding(scale, shift):
    counts = rng(1).poisson(2, size=(2, 200, 8))
    exact = permutation_test(tuple(counts), lambda x, y: x.sum(axis=1), rng=rng(0))
    assert np.array_equal(
        permutation_test(tuple(scale * counts + shift), rng=rng(0))["pvalue"], exact["pvalue"]
    )


def test_a_compiled_statistic_and_a_scipy_test_give_the_same_p_values():
    data = rng(1).normal(size=(20, 7)), rng(2).normal(size=(20, 11))
    run = partial(permutation_test, data, stop_above=0.05)
    for statistic in compiled_difference, stats.ttest_ind:
        assert np.array_equal(run(statistic, rng=rng(0))["pvalue"], run(rng=rng(0))["pvalue"])


@numba.njit
def first_product(x, y):
    product = np.nan if x[0] > 1 else x[0] * y[-1]
    x[:] = 0  # The next permutation must not see this.
    return product


@pytest.mark.parametrize("permute", ["groups", "within_pairs", "order"])
@pytest.mark.parametrize(("n", "permutations"), [(3, 19), (40, 99), (150, 250), (700, 41)])
def test_a_compiled_statistic_stops_at_the_same_permutation(permute, n, permutations):
    data = tuple(rng(n).normal(size=(2, 30, n)).round(1))
    for options in {}, {"stop_above": 0.1}, {"stop_above": 0.2, "alternative": "less"}:
        run = partial(permutation_test, data, permute=permute, permutations=permutations, **options)
        plain = run(lambda x, y: np.where(x[:, 0] > 1, np.nan, x[:, 0] * y[:, -1]), rng=rng(0))
        np.testing.assert_equal(run(first_product, rng=rng(0)), plain)
        assert np.isfinite(plain["pvalue"]).sum() > 15


def test_ctrl_c_stops_a_compiled_statistic(request):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores the signal.
    request.addfinalizer(partial(signal.signal, signal.SIGINT, usual))

    @numba.njit
    def counted(x, calls):
        calls[0] += 1
        return np.sin(x).sum()

    calls, x = np.zeros(1, np.int64), rng(0).normal(size=(2, 20))
    run = partial(permutation_test, x, partial(counted, calls=calls), rng=rng(0))
    run()
    timer = threading.Timer(0.05, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        run(permutations=10**7)
        timer.join()
    assert 2000 < calls[0] < 2 * 10**7


def test_whole_rows_are_permuted():
    x, y = rng(1).normal(size=(2, 20, 7, 3))
    rows = permutation_test((x, y), lambda x, y: difference(x, y, 1).sum(axis=1), rng=rng(0))
    assert np.array_equal(rows["pvalue"], permutation_test((x.sum(2), y.sum(2)), rng=rng(0))["pvalue"])


def test_constant_missing_and_infinite_values():
    x, y = np.full((3, 5), 0.1), np.full((3, 7), 0.1)
    x[1, 0], x[2, 0] = np.nan, np.inf
    found = permutation_test((x, y), rng=rng(0), alternative="greater")
    assert found["pvalue"][0] == 1
    assert all(np.isnan(values[1]) for values in found.values())
    assert stats.binomtest(round(found["pvalue"][2] * 1000) - 1, 999, 5 / 12).pvalue > 1e-3
    assert np.isnan(permutation_test((np.ones(6), Y), rng=rng(0), permute="order")["pvalue"])


@pytest.mark.parametrize("alternative", ["less", "greater"])
def test_an_undefined_permutation_counts_against_rejection(alternative):
    x = np.arange(30.0)
    found = permutation_test(
        x, lambda z: np.where((z == x).all(axis=1), 0, np.nan), rng=rng(0), alternative=alternative
    )
    assert (found["pvalue"], found["undefined"]) == (1, 999)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((X, Y), {"alternative": "two_sided"}, "did you mean 'two-sided'"),
        ((X, Y), {"permutations": 0}, "permutations must be"),
        ((X, Y), {"permutations": 38, "stop_above": 0.05}, "no p-value can be as small"),
        ((X, Y), {"stop_above": 5}, "stop_above must be"),
        ((X, Y), {"permute": "signs"}, "needs one sample"),
        (X, {"permute": "groups"}, "two or more samples"),
        ((X, Y[:3]), {"permute": "within_pairs"}, "same shape"),
        ((X, Y[:3]), {"permute": "order"}, "same number of observations"),
        ((X, Y, X), {}, "statistic is missing"),
        (X, {"permute": "order"}, "statistic is missing"),
        (np.ones((2, 5, 3)), {}, "one number"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(InputError, match=message):
        permutation_test(data, rng=rng(0), **options)


@pytest.mark.parametrize("alternative", ["less", "greater"])
@pytest.mark.parametrize("transform", [np.exp, lambda total: -np.exp(-total), np.sinh])
@pytest.mark.parametrize("digits", [1, 15])
def test_a_statistic_over_many_powers_of_ten_gives_the_pvalue_of_its_logarithm(
    transform, alternative, digits
):
    data = np.random.default_rng(0).normal(0.1, 1, (40, 30)).round(digits)
    plain, transformed = (
        permutation_test(data, statistic, rng=np.random.default_rng(1), alternative=alternative)["pvalue"]
        for statistic in (lambda x: x.sum(axis=1), lambda x: transform(5 * x.sum(axis=1)))
    )
    np.testing.assert_array_equal(transformed, plain)


@pytest.mark.parametrize("statistic", [lambda x: x.mean(axis=1) / x.std(), lambda x: x.sum(axis=1) / len(x)])
def test_a_statistic_that_mixes_resamples_is_refused_but_a_random_one_is_not(statistic):
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="depends on the others"):
        permutation_test(X, statistic, rng=rng)
    assert permutation_test(X, lambda x: x.sum(axis=1) + rng.random(len(x)), rng=rng)["pvalue"] < 0.1
