"""The second process gives the very files that the first would, and leaves to it whatever it should not draw."""

from functools import partial

import numpy as np
import pytest

from hdsim import InputError, report
from hdsim.report.render import aside, figures

from .results import AWKWARD, result

DS = result({"n": [10, 20, 40], "law": ["normal", "t"]}, methods=AWKWARD[:2], replicates=60)
DS["se"] = 0.7 + 0.2 * DS["hit"]
ONE = DS.isel(n=0, law=0)
STANDARD = [
    report.lines("", "", DS["x"], x="n", logx=True, theory={"zero": 0}, ylabel=report.tex(r"\beta")),
    report.heatmap("", "", DS["hit"], x="n", y="law"),
    report.histogram("", "", ONE["x"], hue="method"),
    report.lollipop("", "", ONE["x"], target=0),
    report.nested_loop("", "", DS["x"]),
    report.zip_plot("", "", ONE, "x", truth=0, se="se"),
    report.scatter("", "", ONE["x"]),
]


@pytest.fixture(scope="module")
def second():
    process = aside.DrawingProcess()
    yield process
    process.close()
    assert process.process.poll() is not None


@pytest.fixture
def drawn_here(monkeypatch):
    """The kinds of file that this process has made."""
    kinds, make = [], figures._file
    monkeypatch.setattr(figures, "_file", lambda sheet, kind: kinds.append(kind) or make(sheet, kind))
    return kinds


@pytest.mark.parametrize("figure", STANDARD)
@pytest.mark.parametrize("journal", [None, report.Journal("85mm", ["svg", "eps"], greyscale=True)])
def test_a_standard_figure_is_drawn_aside_to_the_same_bytes(second, drawn_here, figure, journal):
    drawing = partial(figure.render, report.Palette(AWKWARD[1::-1]), journal)
    files = second.begin(drawing)()
    assert not drawn_here
    assert files == drawing()


def test_the_users_code_runs_here(second):
    seen = []
    figure = report.lines("", "", DS["x"].isel(law=0), x="n", decorate=lambda ax: seen.append(ax))
    assert second.begin(figure.render)() and len(seen) == 1


def test_a_large_figure_is_not_copied(second, drawn_here):
    values = result(methods="a", replicates=aside.MOST_BYTES // 8 + 1)["x"]
    second.begin(report.histogram("", "", values).render)()
    assert drawn_here


def test_warnings_and_errors_arise_here(second, drawn_here):
    plot = partial(report.lines, "", "", DS["x"].isel(law=0), x="n")
    with pytest.raises(InputError, match="cannot typeset"):
        second.begin(plot(xlabel=report.tex(r"\nosuch")).render)()
    for _ in range(2):
        with pytest.warns(UserWarning, match="missing from"):
            second.begin(plot(xlabel="誤").render)()
    drawn_here.clear()
    assert second.begin(plot(theory={"root": np.sqrt}).render)() and not drawn_here


def test_a_report_is_whole_if_the_second_process_dies(tmp_path):
    with aside.started() as process:
        if process:
            process.process.kill()
        page = report.write_report(DS, tmp_path / "without")
    usual = report.write_report(DS, tmp_path / "usual")
    assert any(path.suffix == ".png" for path in page.files)
    assert [path.read_bytes() for path in page.files] == [path.read_bytes() for path in usual.files]
