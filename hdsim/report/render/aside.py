"""A second process that loads Matplotlib while a command computes, and then draws the figures of its report.

It only saves time. The command itself draws a figure that holds any code of the user's, and one on which the second
process fails or warns. So errors and warnings arise where they always do. A command that has loaded Matplotlib draws
all its figures, since the user's code may have changed that library. This module imports nothing heavy.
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
from contextlib import contextmanager, redirect_stderr, suppress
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
# The second process says this before it listens and before it answers. A `sitecustomize` may print anything else.
CUE = b"hdsim: over to you\n"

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
        self._owner = os.getpid()

    def _await_cue(self) -> None:
        if not any(line.endswith(CUE) for line in self.process.stdout):
            raise EOFError

    def _exchange(self, message: bytes) -> Any:
        try:
            self._await_cue()
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            self._await_cue()
            return pickle.load(self.process.stdout)
        except Exception:
            self.process.kill()  # It is out of step, if it is not gone.
            return None

    def begin(self, drawing: Drawing) -> Any:
        """The future of its files, which may turn out None. None at once if the drawing cannot be sent."""
        if os.getpid() == self._owner:  # A fork shares the pipes, and could be handed another's figure.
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
    # The engine's `usable_cores` also knows a container's quota, but would first load joblib and NumPy.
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
    process = None if "matplotlib" in sys.modules else _current.get()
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


def _home(value: Any) -> object:
    """The name of the module that a thing comes from."""
    if isinstance(value, types.FunctionType):  # `functools.wraps` gives it the `__module__` of another.
        return value.__globals__.get("__name__")
    if isinstance(value, types.ModuleType):
        return value.__name__
    return getattr(value, "__module__", type(value).__module__)


def _pickled(drawing: Drawing) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if not any(f"{_home(value)}.".startswith(f"{name}.") for name in KNOWN):
                raise pickle.PicklingError("it may be the user's")
            return super().reducer_override(value)

    Pickler(file := _Message()).dump(drawing)
    return file.getvalue()


def _stop(number: int, frame: types.FrameType | None) -> None:
    """Unwind, so that Matplotlib frees the lock on its cache of fonts and deletes any temporary folder."""
    signal.signal(number, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.alarm(1)  # A finaliser would swallow the exception, and the command waits for this process.
    raise KeyboardInterrupt


def _quietly(drawing: Drawing) -> Files | None:
    """Its files, unless it fails, warns or logs."""
    with suppress(Exception), redirect_stderr(io.StringIO()) as said:
        files = drawing()
        return None if said.tell() else files
    return None


def _first_drawing() -> Files:
    """Load the libraries and the fonts."""
    sys.modules.update(dict.fromkeys(UNUSED))  # type: ignore[arg-type]
    warnings.filterwarnings("ignore", "Unable to import Axes3D")
    from . import figures, plots  # noqa: F401

    return figures.figure("", "", lambda ax: ax.plot([0, 1], "o-"), size=(1, 1)).render()


def _say(content: bytes = b"") -> None:
    sys.stdout.buffer.write(CUE + content)
    sys.stdout.buffer.flush()


def serve() -> None:
    """Be the second process, until the command ends it or is gone. Either is an exception, which no one sees."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command.
    signal.signal(signal.SIGTERM, _stop)
    atexit.register(os._exit, 0)  # Nothing need be done after Matplotlib's own tidying.
    gc.disable()
    if not _quietly(_first_drawing):  # The command will load Matplotlib, and the user will see why.
        return
    gc.freeze()
    gc.enable()
    warnings.simplefilter("always")  # The user's filters may show what Python's hide.
    while True:
        _say()
        message = pickle.load(sys.stdin.buffer)
        _say(pickle.dumps(_quietly(lambda: pickle.loads(message)())))  # noqa: B023
