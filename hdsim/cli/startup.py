"""A short command spends most of its time loading libraries. These savings are for a process that is its own."""

import gc
import importlib
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

SPIN = "OPENBLAS_THREAD_TIMEOUT"  # An idle thread spins for 2 to this power cycles.
is_own_process = False


@contextmanager
def loading() -> Iterator[None]:
    """Libraries' objects live to the end, so no garbage collection need visit them, now or later.

    OpenBLAS starts its threads as it loads, and by default they spin for a tenth of a second before they sleep.
    """
    if not is_own_process or not gc.isenabled():
        yield
        return
    gc.disable()
    is_unset = SPIN not in os.environ
    os.environ.setdefault(SPIN, "20")
    try:
        yield
    finally:
        if is_unset:
            del os.environ[SPIN]
        gc.freeze()
        gc.enable()


def drawing_aside(arguments: Namespace) -> AbstractContextManager[object]:
    """A second process for the figures, if the command will write a report."""
    only_shows = any(getattr(arguments, flag, False) for flag in ("plan", "show", "cfg"))
    if not is_own_process or arguments.command not in ("run", "report") or only_shows:
        return nullcontext()
    from ..report.render import aside

    return aside.started()


def load_report() -> None:
    """Load xarray without Dask, which takes longer than xarray itself. No code of the user's may need it later."""
    if is_own_process and not {"dask", "xarray"} & sys.modules.keys():
        sys.modules["dask"] = None  # type: ignore[assignment]
        with loading():
            for name in "hdsim.report.folder", "scipy.special":
                importlib.import_module(name)
