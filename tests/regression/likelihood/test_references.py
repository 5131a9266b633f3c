"""The fits against statsmodels, R and closed forms."""

import shutil
import subprocess

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special

from hdsim import regression
from hdsim.regression.likelihood.kernels.columns import exp

from .problems import KINDS, assert_close, draw, extras, fit

FAMILIES = {"logistic": sm.families.Binomial(), "poisson": sm.families.Poisson()}
SIZES = [(40, 1), (80, 4), (203, 7), (512, 26)]


@pytest.mark.parametrize(("n", "p"), SIZES)
@pytest.mark.parametrize("se", ["model", "sandwich"])
@pytest.mark.parametrize("is_plain", [True, False])
@pytest.mark.parametrize("family", ["gaussian", *FAMILIES])
def test_glm_agrees_with_statsmodels(family, is_plain, se, n, p):
    X, (y,) = draw(family, n=n, p=p)
    given = {} if is_plain else extras(n)
    weights, offset = given.get("weights", np.ones(n)), given.get("offset", np.zeros(n))
    kind = {"cov_type": "HC0" if se == "sandwich" else "nonrobust"}
    if family == "gaussian":
        theirs = sm.WLS(y - offset, X, weights).fit(**kind)
    else:
        model = sm.GLM(y, X, FAMILIES[family], offset=offset, var_weights=weights)
        theirs = model.fit(start_params=model.fit(tol=1e-13).params, **kind)
    ours = regression.glm(X, y, family, se=se, **given)
    assert_close(ours, theirs.params, theirs.bse)
    np.testing.assert_allclose(ours.covariance, theirs.cov_params(), atol=1e-8 * theirs.bse.max() ** 2)


@pytest.mark.parametrize(("n", "p"), [(40, 1), (80, 4), (150, 21)])
def test_cox_agrees_with_statsmodels(n, p):
    X, (time, event) = draw("cox", n=n, p=p)
    offset = extras(n)["offset"]
    theirs = sm.PHReg(time - time.min() + 1, X, event, offset=offset, ties="efron").fit(tol=1e-12)
    assert len(np.unique(time[event])) < event.sum()
    assert_close(regression.cox(X, time, event, offset=offset), theirs.params, theirs.bse)


def test_longleys_ill_conditioned_regression():
    data = sm.datasets.longley.load_pandas()
    X = sm.add_constant(data.exog)
    theirs = sm.OLS(data.endog, X).fit()
    assert_close(regression.glm(X, data.endog), theirs.params, theirs.bse)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("p", "last"), [(5, 0.05), (6, 0.05), (7, 0.05), (6, 1e-3)])
@pytest.mark.parametrize("is_shared", [False, True])
def test_a_chain_of_close_columns_keeps_its_digits(kind, p, last, is_shared):
    # Each column is nearly the one before, yet no Cholesky pivot need be small. The last coefficient only scales.
    X, responses = draw(kind, batch=(8,), n=500, p=p, strength=0.3)
    X, mixing = X[0] if is_shared else X, 0.05 * np.eye(p) + np.eye(p, k=1)
    mixing[0, 0], mixing[-1, -1] = 1, last
    found, plain = fit(kind, X @ mixing, responses), fit(kind, X, responses)
    np.testing.assert_allclose(found.se[:, -1] * last, plain.se[:, -1], rtol=1e-6)
    np.testing.assert_allclose(found.coefficients[:, -1] * last, plain.coefficients[:, -1], atol=1e-6)


def test_weights_of_very_different_sizes():
    X, (y,) = draw("gaussian")
    weights = np.where(np.arange(80) < 2, 1e12, 1)
    theirs = sm.WLS(y, X, weights).fit()
    assert_close(regression.glm(X, y, weights=weights), theirs.params, theirs.bse)


def in_r(package, code, folder, *columns):
    """What `code` prints, a row for each line, given the columns as the matrix `d`."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    np.savetxt(folder / "d.txt", np.column_stack(columns))
    start = f"""if (!require({package}, quietly = TRUE)) quit(status = 77)
        d <- as.matrix(read.table("d.txt"))
        show <- function(f) cat(sprintf("%.17g", c(coef(f), sqrt(diag(vcov(f))))), "\\n")
    """
    (folder / "fit.R").write_text(start + code)
    done = subprocess.run(["Rscript", "fit.R"], cwd=folder, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip(f"R lacks {package}")
    assert done.returncode == 0, done.stderr
    return [np.split(np.array(line.split(), float), 2) for line in done.stdout.splitlines()]


def test_cox_agrees_with_coxph_with_weights_and_robust_errors(tmp_path):
    X, (time, event) = draw("cox")
    given = extras(80)
    code = """for (w in list(rep(1, 80), d[, 3])) for (robust in c(FALSE, TRUE))
        show(coxph(Surv(d[, 1], d[, 2]) ~ d[, -(1:4)] + offset(d[, 4]), weights = w, robust = robust,
                   control = coxph.control(eps = 1e-12, toler.chol = 1e-14)))"""
    theirs = in_r("survival", code, tmp_path, time, event, *given.values(), X)
    options = [{"weights": w, "se": se} for w in (None, given["weights"]) for se in ("model", "sandwich")]
    for own, expected in zip(options, theirs, strict=True):
        assert_close(regression.cox(X, time, event, offset=given["offset"], **own), *expected)


@pytest.mark.parametrize("strength", [1, 1000])
def test_firth_agrees_with_brglm2(strength, tmp_path):
    X, (y,) = draw("firth", n=30, strength=strength)
    given = extras(30)
    assert bool(regression.glm(X, y, "logistic", on_failure="nan").failure) == (strength > 1)
    code = """for (k in 0:1) show(glm(d[, 1] ~ 0 + d[, -(1:3)], binomial, weights = d[, 2]^k, offset = k * d[, 3],
        method = "brglmFit", type = "AS_mean", epsilon = 1e-12, maxit = 5000, slowit = 0.5))"""
    theirs = in_r("brglm2", code, tmp_path, y, *given.values(), X)
    for own, expected in zip(({}, given), theirs, strict=True):
        assert_close(regression.firth(X, y, **own), *expected)


@pytest.mark.parametrize("cells", [(3, 7, 6, 2), (0, 9, 4, 4), (0, 5, 12, 0)])
def test_firth_adds_a_half_to_each_cell_of_a_table(cells):
    X, y = [[1, 0], [1, 0], [1, 1], [1, 1]], [1, 0, 1, 0]
    a, b, c, d = np.add(cells, 0.5)
    found = regression.firth(X, y, weights=cells).coefficients
    np.testing.assert_allclose(found, [np.log(a / b), np.log(b * c / (a * d))], rtol=1e-9)


def test_firth_maximises_the_penalised_likelihood():
    X, (y,) = draw("firth", batch=(8,), n=25, p=3, strength=4)

    def loss(beta, X, y):
        mean = special.expit(X @ beta)
        penalty = np.linalg.slogdet((X.T * mean * (1 - mean)) @ X)[1] / 2
        return -special.log_expit((2 * y - 1) * (X @ beta)).sum() - penalty

    for ours, *data in zip(regression.firth(X, y).coefficients, X, y, strict=True):
        np.testing.assert_allclose(ours, optimize.minimize(loss, np.zeros(3), tuple(data)).x, atol=1e-3)


def test_firth_finds_the_highest_maximum_with_a_far_row():
    """With one coefficient, a grid shows every maximum."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((40, 30))
    x[:, 0] = rng.uniform(15, 100, 40)
    signs = np.where(rng.logistic(size=x.shape) < 1.5 * x, 1, -1)

    def objective(beta):
        logs = special.log_expit(signs * x * beta), special.log_expit(-signs * x * beta)
        return logs[0].sum(axis=-1) + special.logsumexp(sum(logs), b=x * x, axis=-1) / 2

    values = objective(np.geomspace(0.01, 20, 400)[:, None, None])
    peaks = (values[1:-1] > np.maximum(values[:-2], values[2:])).sum(axis=0)
    assert (peaks > 1).sum() >= 10
    found = regression.firth(x[..., None], signs > 0)
    assert (objective(found.coefficients) >= values.max(axis=0) - 1e-9).all()
    mean = special.expit(x * found.coefficients)
    np.testing.assert_allclose(found.se[:, 0], (x * x * mean * (1 - mean)).sum(axis=1) ** -0.5, rtol=1e-8)


def test_rounding_errors_in_the_times_break_no_tie():
    X, (time, event) = draw("cox")
    time = np.unique(time, return_inverse=True)[1] / 10 + 0.1
    entry = np.random.default_rng(0).uniform(20, 90, len(time))
    followed = (entry + time) - entry
    assert len(np.unique(followed)) > len(np.unique(time))
    theirs = sm.PHReg(time, X, event, ties="efron").fit(tol=1e-12)
    # Times that are close only beside a far origin, or beside one long time, are not tied.
    times = np.stack([followed, time + 1e12, 10 ** (time * 30 / time.max())])
    found = regression.cox(X, times, event)
    np.testing.assert_allclose(found.coefficients, np.tile(theirs.params, (3, 1)), rtol=1e-7)


def test_the_exponential_is_right_to_rounding():
    points = np.random.default_rng(0).uniform(-1, 1, 2000) * np.geomspace(1e-6, 708, 2000)
    np.testing.assert_allclose([exp(x) for x in points], np.exp(points), rtol=5e-16)
    assert [exp(x) for x in (-np.inf, -800.0, 0.0, 710.0, np.inf)] == [0, 0, 1, np.inf, np.inf]
