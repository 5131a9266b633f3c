"""The `hdsim` command: the only part that prints. Each command loads its own module, and only then its libraries."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from ..engine.execution import beacon
from ..errors import InputError, RunError
from . import startup, supervisor
from .arguments import parse

# The commands that call a study's code.
SUPERVISED = ("run", "reproduce", "replay")


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a run as Ctrl-C does."""


def _stop(number: int, frame: FrameType | None) -> None:
    if beacon.supervised_in:  # The terminal and the supervisor may both send it.
        signal.signal(number, signal.SIG_IGN)
    raise _Terminated if number == signal.SIGTERM else KeyboardInterrupt


def complain(*messages: object) -> None:
    """One line on standard error."""
    print("hdsim:", *(line for message in messages for line in str(message).splitlines()), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 2 for bad input, 1 for a failed run, and 128 plus a signal that ended it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    is_child = argv is None and supervisor.join()
    if argv is None and not is_child and words[:1] and words[0] in SUPERVISED and "--pdb" not in words:
        status, message = supervisor.supervise(may_retry=words[0] != "replay")
        if message:
            complain(message)
        return status
    before = signal.signal(signal.SIGTERM, _stop)
    if is_child and signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _stop)
    try:
        arguments = parse(words)
        startup.is_own_process = argv is None
        with startup.drawing_aside(arguments):
            with startup.loading():
                command = importlib.import_module(f"{__name__}.commands.{arguments.command}")
            status = command.main(arguments)
            sys.stdout.flush()
        return int(status)
    except (InputError, RunError, OSError) as error:
        if isinstance(error, BrokenPipeError):  # As after `| head`: nobody is left to read.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        if "--debug" in words:
            raise
        complain(error)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt as stop:
        complain("stopped.", *getattr(stop, "__notes__", ()))
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, before)
        if argv is None:
            supervisor.note_end()
            gc.freeze()  # Python would otherwise search every library for cycles on its way out.
