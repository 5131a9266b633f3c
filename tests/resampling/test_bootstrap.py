"""Bootstrap intervals against SciPy, complete enumeration and closed forms."""

import itertools
import tracemalloc
from functools import partial

import numba
import numpy as np
import pytest
from scipy import stats

from hdsim import InputError, NotApplicable
from hdsim.resampling import bootstrap, statistics
from hdsim.resampling.intervals import INTERVALS

rng = np.random.default_rng
X, Y = rng(1).exponential(size=(2, 25))
Z = rng(2).exponential(size=12)


def recording(function, seen):
    def statistic(*samples):
        seen.append([sample.copy() for sample in samples])
        return function(*samples, axis=1)

    return statistic


def resamples_of(data, count, **options):
    """The resamples themselves, for each sample. Calls on the data, and those of a check, come before them."""
    seen = []
    first = recording(lambda *samples, axis: samples[0].reshape(len(samples[0]), -1)[:, 0], seen)
    bootstrap(data, first, rng=rng(0), interval="percentile", resamples=count, **options)
    return [np.concatenate(parts)[-count:] for parts in zip(*seen, strict=True)]


def ratio(x, y, axis):
    return x.mean(axis=axis) / y.mean(axis=axis)


def pearson(x, y, axis):
    return stats.pearsonr(x, y, axis=axis).statistic


@pytest.mark.parametrize("interval", ["percentile", "basic", "bca"])
@pytest.mark.parametrize(
    ("data", "statistic", "paired"),
    [((X,), np.mean, False), ((X,), np.std, False), ((X, Z), ratio, False), ((X, X + Y), pearson, True)],
)
def test_scipy_gets_the_same_interval_from_the_same_resamples(data, statistic, paired, interval):
    ours = bootstrap(data, statistic, rng=rng(0), interval=interval, resamples=4999, paired=paired, level=0.9)
    values = statistic(*resamples_of(data, 4999, paired=paired), axis=1)
    scipy = partial(stats.bootstrap, data, statistic, paired=paired, method=interval, confidence_level=0.9)
    earlier = scipy(n_resamples=50, rng=0)
    earlier.bootstrap_distribution = values
    theirs = scipy(n_resamples=0, bootstrap_result=earlier)
    assert ours["se"] == pytest.approx(theirs.standard_error, rel=1e-10)
    limits = np.array([[ours["lower"], ours["upper"]], theirs.confidence_interval])
    limits = 2 * ours["estimate"] - limits if interval == "basic" else limits
    # SciPy takes rank 1 + (m - 1)a for our (m + 1)a, which is less than one rank away.
    ranks = np.interp(limits, np.sort(values), np.arange(4999))
    assert np.abs(ranks[0] - ranks[1]).max() < 1


@pytest.mark.parametrize("count", [39, 100, 999])
def test_quantiles_are_numpys_of_type_6(count):
    ours = bootstrap(X, rng=rng(0), interval="percentile", resamples=count)
    wanted = np.quantile(resamples_of(X, count)[0].mean(axis=1), [0.025, 0.975], method="weibull")
    assert [ours["lower"], ours["upper"]] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("data", "paired", "test"),
    [
        ((X,), False, partial(stats.ttest_1samp, popmean=0)),
        ((X, Y), True, stats.ttest_rel),
        ((X, Z), False, partial(stats.ttest_ind, equal_var=False)),
    ],
)
def test_the_studentised_interval_inverts_scipys_t_statistic(data, paired, test):
    ours = bootstrap(data, rng=rng(0), interval="studentised", paired=paired)
    first, *others = resamples_of(data, 999, paired=paired)
    t = np.sort(test(first - ours["estimate"], *others, axis=1).statistic)
    se = ours["estimate"] / test(*data).statistic
    assert [ours["lower"], ours["upper"]] == pytest.approx(ours["estimate"] - se * t[[974, 24]])


def test_a_standard_error_of_ones_own_is_used():
    options = {"interval": "studentised", "statistic": np.mean}
    default = bootstrap(X, rng=rng(0), interval="studentised")
    assert bootstrap(X, rng=rng(0), se=stats.sem, **options) == pytest.approx(default)
    basic = bootstrap(X, rng=rng(0), interval="basic")
    assert bootstrap(X, rng=rng(0), se=lambda x: np.ones(len(x)), **options) == pytest.approx(basic)


@pytest.mark.parametrize("paired", [False, True])
def test_every_resample_is_equally_likely(paired):
    x, y = resamples_of((np.arange(3.0), np.arange(3.0)), 30_000, paired=paired)
    assert np.array_equal(x, y) == paired
    digits = x if paired else np.hstack([x, y])
    codes = (digits @ 3 ** np.arange(digits.shape[1])).astype(int)
    assert stats.chisquare(np.bincount(codes, minlength=3 ** digits.shape[1])).pvalue > 1e-3


def test_the_limits_for_a_median_are_those_of_complete_enumeration():
    x = np.array([1.0, 2, 4, 8, 16])
    exact = np.quantile(np.median(list(itertools.product(x, repeat=5)), axis=1), [0.2, 0.8])
    ours = bootstrap(x, np.median, rng=rng(0), interval="percentile", level=0.6)
    assert [ours["lower"], ours["upper"]] == exact.tolist() == [2, 8]


def test_replicates_have_independent_resamples_with_the_right_variance():
    variances = bootstrap(np.tile(X, (2000, 1)), rng=rng(0), interval="basic", resamples=99)["se"] ** 2
    assert len(set(variances)) == 2000
    assert abs(variances.mean() - X.var() / 25) < 4 * stats.sem(variances)
    assert abs(np.corrcoef(variances[1:], variances[:-1])[0, 1]) < 4 / np.sqrt(2000)


def slopes(design, y):
    return (np.linalg.pinv(design) @ y[..., None])[..., 0]


@pytest.mark.parametrize("interval", ["percentile", "bca"])
def test_rows_of_a_matrix_and_a_vector_of_statistics(interval):
    design, y = np.stack([np.ones((3, 25)), rng(3).normal(size=(3, 25))], axis=2), rng(4).normal(size=(3, 25))
    run = partial(bootstrap, interval=interval, paired=True, resamples=199)
    both = run({"X": design, "y": y}, slopes, rng=rng(0))
    one = run(
        (design[..., 1], y),
        lambda x, y: np.array([stats.linregress(*pair).slope for pair in zip(x, y, strict=True)]),
        rng=rng(0),
    )
    for name in one:
        assert both[name].shape == (3, 2)
        assert both[name][:, 1] == pytest.approx(one[name])


@numba.njit
def compiled_moments(x, power=1):
    return np.array([x[:, 0].mean(), (x[:, 1] ** power).mean()])


def test_a_compiled_statistic_agrees_with_its_vectorised_form():
    data = rng(5).exponential(size=(4, 15, 2))
    for power, compiled in (1, compiled_moments), (2, partial(compiled_moments, power=2)):
        plain = bootstrap(data, lambda x, power=power: (x ** [1, power]).mean(axis=1), rng=rng(0))
        for name, values in bootstrap(data, compiled, rng=rng(0)).items():
            assert values == pytest.approx(plain[name])


def test_a_recompiled_statistic_is_not_served_from_its_old_build():
    scope = {"factor": 1.0}
    exec("def scaled(x): return factor * x.mean()", scope)
    scaled = numba.njit(scope["scaled"])
    before = bootstrap(X, scaled, rng=rng(0), interval="basic")["upper"]
    scope["factor"] = 2.0
    scaled.recompile()
    assert bootstrap(X, scaled, rng=rng(0), interval="basic")["upper"] == 2 * before


@pytest.mark.parametrize("interval", INTERVALS)
def test_chunks_and_further_replicates_change_nothing(interval, monkeypatch):
    data = rng(6).exponential(size=(2, 7, 10))
    run = partial(bootstrap, interval=interval, resamples=49)
    whole = run(tuple(data), rng=rng(0))
    monkeypatch.setattr(statistics, "CHUNK", 70)
    for name, values in run(tuple(data[:, :3]), rng=rng(0)).items():
        assert values == pytest.approx(whole[name][:3], rel=1e-12)


def test_memory_is_bounded():
    bootstrap(X, rng=rng(0))
    tracemalloc.start()
    bootstrap(rng(0).normal(size=(3, 3000)), rng=rng(0), resamples=2999)  # All at once would be 216 MB.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_constant_sample_gives_a_point_and_nan_costs_its_own_replicate(interval):
    data = np.array([np.full(25, 0.1), X, X, X])
    data[1, 3], data[2, 3] = np.nan, np.inf
    found = bootstrap(data, rng=rng(0), interval=interval)
    assert found["lower"][0] == found["upper"][0] == found["estimate"][0] == pytest.approx(0.1)
    assert found["se"][0] == 0
    assert all(np.isnan(values[1:3]).all() for values in found.values())
    assert found["lower"][3] < X.mean() < found["upper"][3]


def test_a_statistic_may_skip_missing_values():
    found = bootstrap(np.ma.masked_greater(X, 2), np.nanmean, rng=rng(0))
    assert found["lower"] < found["estimate"] == pytest.approx(X[X <= 2].mean())


def test_undefined_resamples_are_counted_and_left_out():
    x = np.tile([1.0, 2, 4], (200, 1))
    found = bootstrap((x, x), statistics.correlation, rng=rng(0), paired=True, interval="percentile")
    assert stats.binomtest(int(found["undefined"].sum()), 200 * 999, 3 / 27).pvalue > 1e-3
    assert found["lower"] == pytest.approx(1)


def test_no_interval_is_a_failure():
    def distinct(x):
        return 1.0 + np.count_nonzero(np.diff(np.sort(x)), axis=1)

    assert np.isnan(bootstrap(X, distinct, rng=rng(0))["estimate"])  # Every resample is below the estimate.
    seldom = bootstrap(X, lambda x: np.where(distinct(x) > 17, 1, np.nan), rng=rng(0), interval="basic")
    assert np.isnan(seldom["estimate"])


def test_resamples_with_no_spread_make_a_studentised_limit_infinite():
    found = bootstrap(np.array([0, 0, 0, 0, 1]), rng=rng(0), interval="studentised")
    assert np.isfinite(found["lower"]) and found["upper"] == np.inf


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("interval", INTERVALS)
def test_tied_data_give_the_same_interval_in_other_units(interval, seed):
    counts = rng(seed).poisson(2, size=(20, 15))
    exact, rounded = (bootstrap(x, rng=rng(0), interval=interval) for x in (counts, 0.1 * counts - 0.2))
    for name in "lower", "upper":
        assert rounded[name] == pytest.approx(0.1 * exact[name] - 0.2, abs=1e-9)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {"interval": "studentized"}, "did you mean 'studentised'"),
        (X, {"level": 95}, "level must be"),
        (X, {"resamples": 38}, "at least 39"),
        (X, {"resamples": 10**8}, "at most"),
        (X, {"rng": 0}, "rng must be a Generator"),
        (X, {"statistic": "median"}, "must be a function"),
        (X, {"statistic": lambda x: x.mean()}, "one value for each row"),
        (X, {"statistic": lambda x: x.mean(axis=0)}, "one value for each row"),
        (X, {"statistic": lambda x: None}, "real numbers"),
        (X, {"statistic": numba.njit(lambda x: stats.skew(x))}, "Numba cannot compile"),
        (X, {"statistic": np.median, "interval": "studentised"}, "se is missing"),
        (X, {"interval": "studentised", "se": lambda x: x}, "shape of the statistic"),
        ((X, Y), {"statistic": np.mean}, "one argument for each of the 2 samples"),
        ((X, Z), {"paired": True}, "same number of observations"),
        ((np.ones((2, 5)), np.ones((3, 5))), {}, "same replicates"),
        (np.ones((2, 0)), {}, "no empty axis"),
        ((), {}, "each sample"),
        (["a", "b"], {}, "real numbers"),
        ([X, Z], {}, "tuple"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(InputError, match=message):
        bootstrap(data, **{"rng": rng(0), **options})


def test_one_observation_is_not_applicable():
    with pytest.raises(NotApplicable):
        bootstrap(np.ones((4, 1)), rng=rng(0))


def test_a_resample_that_is_degenerate_but_for_rounding_does_not_make_all_others_ties():
    def effect(x):
        return x.mean(axis=1) / x.std(axis=1, ddof=1)

    data = np.array([1.0, 1, 1, 1, 7, 3, 1])
    exact, rounded = (
        bootstrap(one, effect, rng=np.random.default_rng(0), level=0.5) for one in (data, data / 10)
    )
    assert exact["se"] == np.inf
    assert 1e12 < rounded["se"] < np.inf
    assert rounded["lower"] == pytest.approx(exact["lower"], rel=0.02)
    assert rounded["upper"] == pytest.approx(exact["upper"], rel=0.02)


def test_an_axis_that_the_user_has_fixed_stays():
    data = np.random.default_rng(0).normal(size=(3, 9, 2))
    found = bootstrap(data, partial(np.mean, axis=(1, 2)), rng=np.random.default_rng(0))
    np.testing.assert_allclose(found["estimate"], data.mean(axis=(1, 2)), strict=True)


def test_a_statistic_or_an_error_that_mixes_resamples_is_refused():
    data, rng = np.random.default_rng(0).normal(size=20), np.random.default_rng(0)
    with pytest.raises(InputError, match="statistic: its value on one resample depends"):
        bootstrap(data, lambda x: x.mean(axis=1) / x.std(), rng=rng)
    with pytest.raises(InputError, match="se: its value on one resample depends"):
        bootstrap(data, np.mean, se=lambda x: x.std(axis=1) / len(x) ** 0.5, interval="studentised", rng=rng)


def test_the_jackknives_of_many_small_samples_take_little_memory():
    samples = tuple(rng(0).random((60, 5)))
    run = partial(bootstrap, samples, lambda *groups: groups[0].mean(axis=1), rng=rng(0))
    run()
    tracemalloc.start()
    found = run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["lower"] < found["upper"] and peak < 10**7
