"""Batches, labels, units and bad input."""

import numpy as np
import pandas as pd
import pytest

from hdsim import regression
from hdsim.errors import InputError, NotApplicable

from .problems import KINDS, assert_close, draw, extras, fit

each_kind = pytest.mark.parametrize("kind", KINDS)


@each_kind
@pytest.mark.parametrize(("n", "p"), [(30, 3), (70, 21)])
@pytest.mark.parametrize("shared", ["nothing", "X", "X and weights"])
def test_a_replicate_has_the_same_bits_alone_as_in_a_batch(kind, shared, n, p):
    X, responses = draw(kind, batch=(12,), n=n, p=p, strength=2, binary=1)
    X[5, :, 1] += 1e5
    weights = np.random.default_rng(0).integers(0, 6, (12, n))
    X = X if shared == "nothing" else np.broadcast_to(X[0], X.shape)
    weights = np.broadcast_to(weights[0], weights.shape) if shared == "X and weights" else weights
    options = {"on_failure": "nan"} | ({} if kind == "firth" else {"se": "sandwich"})
    given = weights[0] if shared == "X and weights" else weights
    together = fit(kind, X, responses, weights=given, **options)
    assert (together.failure == "").any()
    for r in range(12):
        alone = fit(kind, X[r], [one[r] for one in responses], weights=weights[r], **options)
        assert alone.coefficients.tobytes() == together.coefficients[r].tobytes()
        assert alone.covariance.tobytes() == together.covariance[r].tobytes()


@each_kind
@pytest.mark.parametrize("is_shared", [False, True])
def test_replicates_that_are_refitted_together_keep_their_own_bits_and_causes(kind, is_shared, monkeypatch):
    X, responses = draw(kind, batch=(12,), n=31, p=5, strength=2, binary=1)
    X[..., 2] = X[..., 1] + 1e-4 * X[..., 2]
    X[3, :, 2], X[6, :, 3] = X[3, :, 1], 0
    X, options = X[:1] if is_shared else X, {"weights": np.arange(31) % 7, "on_failure": "nan"}
    alone = [fit(kind, X[r % len(X)], [one[r] for one in responses], **options) for r in range(12)]
    factorised, qr = [], np.linalg.qr
    monkeypatch.setattr(np.linalg, "qr", lambda designs: factorised.append(len(designs)) or qr(designs))
    together = fit(kind, X, responses, **options)
    assert factorised == ([1] * 12 if kind == "cox" else [len(X)])
    assert (together.failure == "").any()
    assert [cause.startswith("dependent") for cause in together.failure[[3, 6]]] == [not is_shared] * 2
    for r, one in enumerate(alone):
        assert one.failure == together.failure[r]
        assert one.coefficients.tobytes() == together.coefficients[r].tobytes()
        assert one.covariance.tobytes() == together.covariance[r].tobytes()


@each_kind
def test_leading_axes_broadcast(kind):
    X, responses = draw(kind, batch=(2, 1))
    weights = np.random.default_rng(0).uniform(1, 2, (3, 80))
    found = fit(kind, X.astype(np.float32), responses, weights=weights)
    assert (found.se.shape, found.covariance.shape, found.failure.shape) == ((2, 3, 4), (2, 3, 4, 4), (2, 3))
    one = fit(kind, X[1, 0].astype(np.float32), [values[1, 0] for values in responses], weights=weights[2])
    np.testing.assert_array_equal(found.coefficients[1, 2], one.coefficients)


@each_kind
def test_rows_of_no_weight_are_left_out(kind):
    X, responses = draw(kind)
    kept = np.arange(80) % 3 > 0
    expected = fit(kind, X[kept], [one[kept] for one in responses])
    X[~kept] *= 1e30
    assert_close(fit(kind, X, responses, weights=kept), expected.coefficients, expected.se, 1e-12)


@each_kind
def test_units_and_nearly_dependent_columns_cost_no_digits(kind):
    X, responses = draw(kind)
    X = np.round(X * 1024) / 1024  # So that the change of basis is exact.
    basis = np.diag([1, 2.0**-100, 2.0**100, 2.0**-18])
    basis[0, 1], basis[2, 3] = 2.0**-84, 1
    given = extras(80)
    plain, back = fit(kind, X, responses, **given), np.linalg.inv(basis)
    expected = back @ plain.coefficients, np.sqrt(np.diag(back @ plain.covariance @ back.T))
    assert_close(fit(kind, X @ basis, responses, **given), *expected)


@pytest.mark.parametrize(("family", "shift"), [("logistic", 40), ("poisson", -300), ("poisson", 30)])
def test_the_intercept_takes_up_a_constant_offset(family, shift):
    X, (y,) = draw(family)
    plain = regression.glm(X, y, family)
    assert_close(regression.glm(X, y, family, offset=shift), plain.coefficients - [shift, 0, 0, 0], plain.se)


def test_shares_of_trials_are_their_rows_written_out():
    X, trials, successes = np.column_stack([np.ones(3), [0, 1, 3]]), [4, 5, 3], [1, 3, 3]
    y = np.concatenate([np.arange(m) < k for m, k in zip(trials, successes, strict=True)])
    for kind in ("logistic", "firth"):
        long = fit(kind, np.repeat(X, trials, axis=0), [y])
        assert_close(fit(kind, X, [np.divide(successes, trials)], weights=trials), long.coefficients, long.se)


@each_kind
def test_series_are_matched_by_label(kind):
    X, responses = draw(kind)
    rows, given = [f"row {i}" for i in range(80)], extras(80)
    found = fit(
        kind,
        pd.DataFrame(X, rows, list("abcd")),
        [pd.Series(one, rows)[::-1] for one in responses],
        **{name: pd.Series(values, rows).sort_index() for name, values in given.items()},
    )
    assert found.columns == tuple("abcd")
    np.testing.assert_array_equal(found.coefficients, fit(kind, X, responses, **given).coefficients)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"family": "binomial"}, "family: unknown value 'binomial'"),
        ({"se": "robust"}, "se: unknown value"),
        ({"on_failure": None}, "on_failure: unknown value"),
        ({"y": [0, 1, 2]}, "y must lie between 0 and 1"),
        ({"y": [0, -1, 2], "family": "poisson"}, "y must not be negative"),
        ({"y": [0, 1]}, "y must have the 3 rows"),
        ({"y": 1}, "y must have"),
        ({"y": [0, np.nan, 1]}, "y holds NaN"),
        ({"y": np.empty((0, 3))}, "no replicate"),
        ({"X": pd.DataFrame({"arm": list("aba")})}, "the column 'arm' of X"),
        ({"weights": [1, -1, 1]}, "weights must not be negative"),
        ({"weights": "equal"}, "weights must be an array of real numbers"),
        ({"offset": [0, np.inf, 0]}, "offset holds NaN or infinity"),
        ({"y": np.ones((2, 3)), "offset": np.ones((3, 3))}, "offset is a batch of shape"),
    ],
)
def test_bad_input_names_the_argument(change, message):
    with pytest.raises(InputError, match=message):
        regression.glm(**{"X": np.ones((3, 1)), "y": [0, 1, 1], "family": "logistic", **change})


def test_bad_input_to_cox():
    with pytest.raises(InputError, match=r"event must be 1 .* holds 2"):
        regression.cox(np.eye(3, 1), [1, 2, 3], [1, 2, 2])
    with pytest.raises(InputError, match="time must have the 3 rows"):
        regression.cox(np.eye(3, 1), [1, 2])


@each_kind
def test_more_columns_than_rows_do_not_apply(kind):
    with pytest.raises(NotApplicable, match="X has 5 columns"):
        fit(kind, *draw(kind, n=4, p=5))
