"""The second process gives the very files that the first would, and leaves to it whatever it should not draw."""

import sys
from dataclasses import dataclass
from functools import partial, wraps

import numpy as np
import pytest

from hdsim import InputError, report
from hdsim.report.render import aside

from .results import AWKWARD, result

DS = result({"n": [10, 20, 40], "law": ["normal", "t"]}, methods=AWKWARD[:2], replicates=60)
DS["se"] = 0.7 + 0.2 * DS["hit"]
ONE = DS.isel(n=0, law=0)
plot = partial(report.lines, "", "", DS["x"].isel(law=0), x="n")
STANDARD = [
    report.lines("", "", DS["x"], x="n", logx=True, theory={"zero": 0}),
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
def sent(monkeypatch):
    """The futures of what was sent. `begun` is called as in a command that has yet to load Matplotlib."""
    futures, begin, begun = [], aside.DrawingProcess.begin, aside.begun

    def noted(process, drawing):
        if future := begin(process, drawing):
            futures.append(future)
        return future

    def without_matplotlib(drawings):
        with monkeypatch.context() as patch:
            patch.delitem(sys.modules, "matplotlib", raising=False)
            return begun(drawings)

    monkeypatch.setattr(aside.DrawingProcess, "begin", noted)
    monkeypatch.setattr(aside, "begun", without_matplotlib)
    return futures


@pytest.mark.parametrize("figure", STANDARD)
@pytest.mark.parametrize("journal", [None, report.Journal("85mm", ["svg", "eps"], greyscale=True)])
def test_a_standard_figure_is_drawn_aside_to_the_same_bytes(second, figure, journal):
    drawing = partial(figure.render, report.Palette(AWKWARD[1::-1]), journal)
    assert second.begin(drawing).result() == drawing()


def test_neither_the_users_code_nor_a_large_figure_is_sent(second):
    assert second.begin(plot(theory={"root": np.sqrt}).render).result()
    assert second.begin(plot(decorate=lambda ax: None).render) is None
    assert second.begin(plot(theory={"root": wraps(np.sqrt)(lambda x: x)}).render) is None
    assert second.begin(plot(decorate=wraps(report.legend)(lambda ax: None)).render) is None
    values = result(methods="a", replicates=aside.MOST_BYTES // 8 + 1)["x"]
    assert second.begin(report.histogram("", "", values).render) is None


def test_warnings_and_errors_arise_here(second, sent):
    wrong, doubtful = plot(xlabel=report.tex(r"\nosuch")), plot(xlabel="誤")
    assert [second.begin(one.render).result() for one in (wrong, doubtful, doubtful)] == [None] * 3
    with aside.started():
        with pytest.raises(InputError, match="cannot typeset"):
            aside.begun([wrong.render])()
        with pytest.warns(UserWarning, match="missing from"):
            aside.begun([doubtful.render])()


def test_shared_drawings_come_back_in_their_order(sent):
    seen = []
    own = [plot(decorate=lambda ax, at=at: seen.append(at), xlabel=str(at)) for at in range(2)]
    drawings = [figure.render for figure in (STANDARD[1], own[0], *STANDARD[2:5], own[1], STANDARD[6])]
    with aside.started() as process:
        files = aside.begun(drawings)()
    assert len(sent) == (5 if process else 0)
    assert seen == [0, 1]
    assert files == [drawing() for drawing in drawings]


def test_a_figure_need_not_be_hashable(tmp_path):
    @dataclass(frozen=True)
    class Signed(report.Figure):
        authors: list | None = None

    report.write_report(DS, tmp_path, [Signed("signed", "", lambda sheet: None, (1, 1), authors=["a"])])
    assert (tmp_path / "figures" / "signed.png").exists()


def test_a_report_is_whole_if_the_second_process_dies(tmp_path, sent):
    with aside.started() as process:
        if process:
            process.process.kill()
        page = report.write_report(DS, tmp_path / "without")
    usual = report.write_report(DS, tmp_path / "usual")
    assert any(path.suffix == ".png" for path in page.files)
    assert [path.read_bytes() for path in page.files] == [path.read_bytes() for path in usual.files]
