"""Large fits take their first steps in single precision. None of that may show in what they return."""

import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from hdsim import regression
from hdsim.regression.kernels.dense import borrowed
from hdsim.regression.likelihood.kernels import columns, layout, rough

from .problems import draw


def plain_newton(family, X, y, weights):
    """Newton's method by QR decompositions, on columns of length 1."""
    lengths = np.linalg.norm(X, axis=0)
    X, beta = X / lengths, np.zeros(X.shape[1])
    for _ in range(60):
        mean = expit(X @ beta) if family == "logistic" else np.exp(X @ beta)
        roots = np.sqrt(weights * mean * (1 - mean if family == "logistic" else 1))
        Q, R = np.linalg.qr(X * roots[:, None])
        step = np.linalg.solve(R, Q.T @ (weights * (y - mean) / roots))
        beta += step / max(1, np.abs(X @ step).max())
    return beta / lengths, np.linalg.norm(np.linalg.inv(R), axis=1) / lengths


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(["logistic", "poisson"]),
    st.sampled_from([(700, 5), (400, 19), (450, 20), (1300, 43)]),
    st.sampled_from([0, 0.9, 0.999]),
    st.sampled_from([0, 4, 22, 45]),
    st.sampled_from([1e-42, 1e-9, 1, 1e16, 1e37]),
    st.integers(0, 2**32),
)
def test_a_large_fit_is_that_of_plain_newton_steps(family, size, correlation, decades, weight, seed):
    (n, p), rng = size, np.random.default_rng(seed)
    assert n * p * p >= rough.LEAST_WORK
    X, (y,) = draw(family, seed, n=n, p=p)
    X[:, 2:] = correlation * X[:, 1:2] + np.sqrt(1 - correlation**2) * X[:, 2:]
    units, weights = 10 ** rng.uniform(-decades, decades, p), rng.uniform(0.5, 2, n)
    found = regression.glm(X * units, y, family, weights=weight * weights)
    coefficients, se = plain_newton(family, X, y, weights)
    assert np.abs((found.coefficients * units - coefficients) / se).max() < 1e-10
    np.testing.assert_allclose(found.se * units * np.sqrt(weight), se, rtol=5e-9)


@pytest.mark.parametrize(("overlap", "cause"), [(2e-8, ""), (-2e-8, "separation")])
def test_an_overlap_that_single_precision_loses_still_decides(overlap, cause):
    X, (y,) = draw("logistic", n=150, p=20)
    sides = [
        np.column_stack([X, np.full(150, 1 + overlap * (1 - 2 * y))]),
        np.column_stack([X, np.ones(150)]),
    ]
    assert np.array_equal(*np.float32(sides))
    # Each row of X comes with both responses, so only the last column can separate them.
    beyond = np.column_stack([X[:2], [1.5, 0.5]])
    found = regression.glm(np.vstack([*sides, beyond]), [*y, *(1 - y), 1, 0], "logistic", on_failure="nan")
    assert str(found.failure).partition(":")[0] == cause


@pytest.mark.parametrize("p", [1, 3, 4, 5, 23, 40])
@pytest.mark.parametrize("n", [50, 576, 1500])
def test_the_products_and_the_inverse_are_numpys(n, p):
    rng, design, weights = np.random.default_rng(p), layout.padded(p, n), layout.padded(1, n)[0]
    design[:, :n], weights[:n] = rng.standard_normal((p, n)), rng.random(n)
    found, inverse, expected = np.full((p, p), np.nan), layout.padded(p, p), (design * weights) @ design.T
    columns.gram(found, design, weights)
    np.testing.assert_allclose(np.tril(found), np.tril(expected), atol=1e-11)
    columns.invert(inverse, np.linalg.cholesky(expected), found)
    np.testing.assert_allclose(inverse[:, :p] @ expected, np.eye(p), atol=1e-11)
    assert np.array_equal(inverse[:, :p], inverse[:, :p].T)


def test_a_borrowed_array_is_shared_and_is_not_kept():
    array = np.zeros((2, 3))
    borrowed(array)[1, 2] = 5
    assert array[1, 2] == 5
    watched = weakref.ref(array)
    del array
    assert watched() is None
