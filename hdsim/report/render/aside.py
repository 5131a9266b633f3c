"""A second process that loads Matplotlib while a command computes, and then draws the figures of its report.

It only saves time. The command itself draws a figure that holds any code of the user's, and one on which the second
process fails or warns. So errors and warnings arise where they always do. This module imports nothing heavy.
"""

import atexit
import gc
import io
import os
import pickle
import signal
import subprocess
import sys
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

# All that a figure may refer to. Any other name could mean something else in the second process.
KNOWN = (
    *("hdsim.report", "hdsim.formats", "hdsim.checks", "hdsim.errors"),
    *("numpy", "pandas", "pyarrow", "xarray", "cloudpickle"),
    *("builtins", "collections", "copyreg", "functools", "math", "types", "typing"),
)
UNUSED = ("dask", "mpl_toolkits")  # xarray and Matplotlib load these if they can.
MOST_BYTES = 2**24  # A figure that holds more is not worth copying.
LOADING = 4  # To load Matplotlib and draw one figure takes as long as to draw so many.
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

Files = dict[str, bytes]
Drawing = Callable[[], Files]


class DrawingProcess:
    """The process, and a thread that passes drawings to it in turn."""

    def __init__(self) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-c", START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Its idle threads would spin.
        )
        from concurrent.futures import ThreadPoolExecutor

        self._thread = ThreadPoolExecutor(1)

    def _exchange(self, message: bytes) -> Any:
        try:
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except Exception:
            self.process.kill()  # It is out of step, if it is not gone.
            return None

    def begin(self, drawing: Drawing) -> Any:
        """The future of its files, which may turn out None. None at once if the drawing cannot be sent."""
        with suppress(Exception):
            return self._thread.submit(self._exchange, _pickled(drawing))
        return None

    def close(self) -> None:
        with suppress(OSError), self.process:
            self.process.terminate()
            self._thread.shutdown(cancel_futures=True)


_current: ContextVar[DrawingProcess | None] = ContextVar("current", default=None)


@contextmanager
def started() -> Iterator[DrawingProcess | None]:
    """Keep a second process during this block, if there is a core for it and the system allows one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    process = None
    with suppress(OSError):
        process = DrawingProcess() if cores and cores > 1 else None
    token = _current.set(process)
    try:
        yield process
    finally:
        _current.reset(token)
        if process:
            process.close()


def begun(drawings: Sequence[Drawing]) -> Callable[[], list[Files]]:
    """Set any second process to work, and return a function that finishes the drawings.

    That first draws what was not sent. It then takes drawings back from the end of the queue, while that is quicker.
    """
    process = _current.get()
    futures = {at: future for at, one in enumerate(drawings) if process and (future := process.begin(one))}

    def finish() -> list[Files]:
        files = {at: one() for at, one in enumerate(drawings) if at not in futures}
        for ahead, (at, future) in reversed(list(enumerate(futures.items()))):
            is_taken_back = (ahead >= LOADING or "matplotlib.figure" in sys.modules) and future.cancel()
            files[at] = (None if is_taken_back else future.result()) or drawings[at]()
        return [files[at] for at in range(len(drawings))]

    return finish


class _Message(io.BytesIO):
    def write(self, part: Any) -> int:
        if self.tell() + memoryview(part).nbytes > MOST_BYTES:
            raise pickle.PicklingError("too large")
        return super().write(part)


def _pickled(drawing: Drawing) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            is_module = isinstance(value, types.ModuleType)
            home = value.__name__ if is_module else getattr(value, "__module__", type(value).__module__)
            if not any(f"{home}.".startswith(f"{name}.") for name in KNOWN):
                raise pickle.PicklingError(home)
            return super().reducer_override(value)

    Pickler(file := _Message()).dump(drawing)
    return file.getvalue()


def serve() -> None:
    """Be the second process, until the command ends it or is gone. Either is an exception, which no one sees."""
    # Matplotlib must free the lock on its cache of fonts, and delete any temporary folder. The rest can be skipped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    atexit.register(os._exit, 0)
    sys.modules.update(dict.fromkeys(UNUSED))  # type: ignore[arg-type]
    gc.disable()
    from . import figures, plots  # noqa: F401

    figures.figure("", "", lambda ax: ax.plot([0, 1], "o-"), size=(1, 1)).render()  # This loads the fonts.
    gc.freeze()
    gc.enable()
    while True:
        message, files = pickle.load(sys.stdin.buffer), None
        with suppress(Exception), warnings.catch_warnings(record=True) as caught:
            files = pickle.loads(message)()
        pickle.dump(None if caught else files, sys.stdout.buffer)
        sys.stdout.buffer.flush()
