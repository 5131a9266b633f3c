"""The second process gives the very files that the first would, and leaves to it whatever it should not draw."""

from functools import partial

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


@pytest.mark.parametrize("figure", STANDARD)
@pytest.mark.parametrize("journal", [None, report.Journal("85mm", ["svg", "eps"], greyscale=True)])
def test_a_standard_figure_is_drawn_aside_to_the_same_bytes(second, figure, journal):
    drawing = partial(figure.render, report.Palette(AWKWARD[1::-1]), journal)
    assert second.begin(drawing).result() == drawing()


def test_neither_the_users_code_nor_a_large_figure_is_sent(second):
    assert second.begin(plot(theory={"root": np.sqrt}).render).result()
    assert second.begin(plot(decorate=lambda ax: None).render) is None
    values = result(methods="a", replicates=aside.MOST_BYTES // 8 + 1)["x"]
    assert second.begin(report.histogram("", "", values).render) is None


def test_warnings_and_errors_arise_here(second):
    wrong, doubtful = plot(xlabel=report.tex(r"\nosuch")), plot(xlabel="誤")
    assert [second.begin(one.render).result() for one in (wrong, doubtful, doubtful)] == [None] * 3
    with aside.started():
        with pytest.raises(InputError, match="cannot typeset"):
            aside.begun([wrong.render])()
        with pytest.warns(UserWarning, match="missing from"):
            aside.begun([doubtful.render])()


def test_shared_drawings_come_back_in_their_order():
    seen = []
    own = [plot(decorate=lambda ax, at=at: seen.append(at), xlabel=str(at)) for at in range(2)]
    drawings = [figure.render for figure in (STANDARD[1], own[0], *STANDARD[2:5], own[1], STANDARD[6])]
    with aside.started():
        files = aside.begun(drawings)()
    assert seen == [0, 1]
    assert files == [drawing() for drawing in drawings]


def test_a_report_is_whole_if_the_second_process_dies(tmp_path):
    with aside.started() as process:
        if process:
            process.process.kill()
        page = report.write_report(DS, tmp_path / "without")
    usual = report.write_report(DS, tmp_path / "usual")
    assert any(path.suffix == ".png" for path in page.files)
    assert [path.read_bytes() for path in page.files] == [path.read_bytes() for path in usual.files]
