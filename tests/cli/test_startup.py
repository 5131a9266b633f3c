"""What a command spares itself in its own process must change nothing that it writes or that a user's code sees."""

import os

import psutil
import pytest

from hdsim.cli import main, startup

from ..processes import Folder, is_alive, until

STUDY = """
import atexit, os, sys
import psutil

def normal(rng, size, n):
    return rng.normal(size=(size, n))

def mean(data):
    assert "OPENBLAS_THREAD_TIMEOUT" not in os.environ
    return data.mean(axis=1)

def lazy(data):
    import xarray as xr
    return xr.DataArray(data).chunk().mean("dim_1").compute(scheduler="synchronous").values

def present(ds):
    from hdsim import report
    yield report.table("means", "Means", ds["estimate"].chunk().compute())

print("children:", *(child.pid for child in psutil.Process().children()))
atexit.register(lambda: print("loaded:", *(name for name in ("dask", "hydra", "matplotlib") if sys.modules.get(name))))
"""
SPEC = (
    "model: {_target_: mine.normal}\ngrid: {n: [3, 9]}\nmethods: {mean: {_target_: mine.mean}}\nworkers: 1\n"
)
has_two_cores = pytest.mark.skipif(
    len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2,
    reason="needs two cores that are known to be free",
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv(startup.SPIN, raising=False)
    made = Folder(tmp_path / "study")
    (made.path / "mine.py").write_text(STUDY)
    (made.path / "study.yaml").write_text(SPEC)
    return made


def said(output, word):
    return next(line for line in output.splitlines() if line.startswith(word)).split()[1:]


@has_two_cores
def test_a_small_run_loads_little_and_writes_the_usual_report(folder, monkeypatch):
    output = folder.hdsim("run", "study.yaml", "replicates=50", "output=out")
    assert said(output, "loaded:") == []
    [second] = said(output, "children:")
    assert not psutil.pid_exists(int(second))
    report = {path: path.read_bytes() for path in (folder.path / "out").glob("[ft]*/*")}
    assert sum(path.suffix == ".png" for path in report) == 1
    for path in report:
        path.unlink()
    monkeypatch.chdir(folder.path)
    (folder.path / "mine.py").write_text("")
    assert main(["report", "out"]) == 0
    assert report == {path: path.read_bytes() for path in report}


def add(folder, code):
    (folder.path / "mine.py").write_text(STUDY + code)


def customise_site(folder, code):
    (site := folder.path.parent / "site").mkdir()
    (site / "sitecustomize.py").write_text(code)
    folder.environment["PYTHONPATH"] = str(site)


def test_what_the_user_changes_in_matplotlib_reaches_the_figures(folder):
    add(folder, "import matplotlib\nmatplotlib.rcParamsDefault['font.family'] = ['serif']")
    folder.hdsim("run", "study.yaml", "replicates=10", "output=out")
    assert b"DejaVuSerif" in (folder.path / "out" / "figures" / "estimate.pdf").read_bytes()


def test_what_matplotlib_logs_reaches_the_user(folder):
    (folder.path / "matplotlibrc").write_text("no.such: 1")
    assert "Bad key no.such" in folder.hdsim("run", "study.yaml", "replicates=10")


@has_two_cores
def test_the_second_process_draws_though_python_prints_as_it_starts(folder):
    customise_site(folder, "print('Booting', end='', flush=True)")  # To pickle, B opens a long string.
    assert said(folder.hdsim("run", "study.yaml", "replicates=10"), "loaded:") == []


FORKS = """
def forks(ds):
    from hdsim import report
    figure = report.lines("means", "", ds["estimate"], x="n")
    report.write_report(ds, "before", [figure])
    if not (child := os.fork()):
        import signal
        signal.alarm(60)
        report.write_report(ds, "forked", [figure])
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    yield figure
"""


@has_two_cores
def test_a_fork_draws_its_own_figures(folder):
    add(folder, FORKS)
    folder.hdsim("run", "study.yaml", "replicates=10", "presenter=mine.forks", "output=out")
    assert len({(folder.path / name / "figures/means.png").read_bytes() for name in ("forked", "out")}) == 1


SWALLOWS = """
import pathlib, sys, time

class Finder:
    def find_spec(self, name, *more):
        if name == "matplotlib":
            try:
                pathlib.Path("loading").touch()
                time.sleep(100)
            except KeyboardInterrupt:
                time.sleep(100)

sys.meta_path.insert(0, Finder())
"""


@has_two_cores
def test_the_command_ends_though_the_second_process_misses_its_signal(folder):
    customise_site(folder, SWALLOWS)
    add(folder, "import time\nwhile not os.path.exists('loading'): time.sleep(0.01)\nraise ValueError")
    with folder.start("run", "study.yaml") as command:
        assert command.wait(30) == 2


@pytest.mark.parametrize(
    "words",
    [
        ["presenter=mine.present"],
        ["methods.mean._target_=mine.lazy"],
        ["--multirun", "methods.mean._target_=mine.mean,mine.lazy"],
    ],
)
def test_the_users_code_can_use_dask(folder, words):
    assert "dask" in said(folder.hdsim("run", "study.yaml", "replicates=10", *words), "loaded:")


@has_two_cores
def test_the_second_process_leaves_nothing_where_matplotlib_has_no_folder(folder, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    folder.environment |= {"MPLCONFIGDIR": os.path.join(os.devnull, "none"), "TMPDIR": str(temporary)}
    folder.hdsim("run", "study.yaml", "replicates=10")
    assert not list(temporary.glob("matplotlib*"))


@has_two_cores
def test_the_second_process_ends_when_the_command_is_killed(folder):
    add(folder, "sys.stdout.flush()\nimport time; time.sleep(100)")
    with folder.start("run", "study.yaml") as command:
        [second] = said(command.stdout.readline(), "children:")
        watched = psutil.Process(int(second))
        command.kill()
    until(lambda: not is_alive(watched))
