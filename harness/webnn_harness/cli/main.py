"""The entry point: picks the command, and turns every way of ending into an exit status."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from threading import Timer
from types import FrameType
from typing import NoReturn

from webnn_harness.model.errors import DeviceUnavailable, UsageError
from webnn_harness.printable import printable

_COMMANDS = {
    "run": "run cases, and gate on the baselines",
    "rebaseline": "rewrite baselines from a run, or from saved reports",
    "check": "check cases: schema, graph rules, and expected values against the reference",
    "list": "show the selected cases",
    "devices": "show each adapter and device, and why one is unavailable",
    "show": "show one case in depth, or write a reproducer for it",
    "generate": "write the built-in suite",
    "sweep": "search values or shapes far beyond the suite, against the reference",
    "convert": "convert between case forms, and to and from WPT's JavaScript",
    "report": "merge, render and compare saved reports",
    "baselines": "optimize, import and export baselines",
}
_EXIT_STATUSES = """exit status:
  0  every result is as expected
  1  at least one result is not
  2  wrong usage, an unreadable file or baseline, or nothing selected
  3  a requested device is unavailable, or is only simulated"""
_CLOSED_PIPE = 128 + 13
_signals_received: list[int] = []


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"interrupted by {signal.Signals(number).name}")
        self.number = number


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="webnn-harness",
        description="A conformance harness for WebNN operators.",
        epilog=_EXIT_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if arguments and arguments[0] == name:
            return _execute(name, command, arguments[1:])
    if not parser.parse_args(arguments).version:
        parser.error("a command is needed")
    from importlib.metadata import version

    print(f"webnn-harness {version('webnn-harness')}")
    return 0


def _execute(name: str, command: argparse.ArgumentParser, arguments: Sequence[str]) -> int:
    """Only the chosen command's module is imported."""
    from webnn_harness.run.lifetime import signals_held

    # An interruption waits until `prepare` has replaced the old reports, which may be green.
    with signals_held():
        module = import_module(f"webnn_harness.cli.{name}")
        command.set_defaults(prepare=lambda _: None)
        module.configure(command)
        has_subcommands = command._subparsers is not None
        args = (command.parse_args if has_subcommands else command.parse_intermixed_args)(arguments)
        args.prepare(args)
    return int(module.execute(args))


def console_main() -> NoReturn:
    _prepare_process()
    status = _status_of_main()
    # The interpreter's orderly teardown frees every object, which takes longer than a small run.
    gc.freeze()
    sys.exit(status)


def _prepare_process() -> None:
    # Each core has a worker of its own, and a process that forks them must have no threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Runs make many objects and next to no cycles, and a fork copies every page that it collects.
    gc.set_threshold(300_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    _handle_stop_signals(_stop)
    sys.unraisablehook = _stop_again_if_swallowed


def _handle_stop_signals(handler: "signal._HANDLER") -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # nohup must keep its meaning.
        if hasattr(signal, name) and not (
            name == "SIGHUP" and signal.getsignal(1) == signal.SIG_IGN
        ):
            signal.signal(getattr(signal, name), handler)


def _stop(number: int, frame: FrameType | None) -> None:
    _signals_received.append(number)
    if sys.platform != "win32" and number in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
        signal.raise_signal(number)  # Another thread took it, while this one was putting it off.
        return
    # Native modules turn an exception during their import into a panic, or an error of their own.
    if _is_importing(frame):
        _signal_later(number)
        return
    _handle_stop_signals(signal.SIG_IGN)  # A second Ctrl-C must not cut the clean-up short.
    raise _Stopped(number)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _signal_later(number: int) -> None:
    # Sent to the process where it can be, so that it also ends a wait of the main thread.
    send = signal.raise_signal if sys.platform == "win32" else partial(os.kill, os.getpid())
    Timer(0.01, send, [number]).start()


def _stop_again_if_swallowed(lost: "sys.UnraisableHookArgs") -> None:
    """A signal that lands in a finalizer cannot raise out of it."""
    if not isinstance(lost.exc_value, _Stopped):
        sys.__unraisablehook__(lost)
        return
    _handle_stop_signals(_stop)
    _signal_later(lost.exc_value.number)


def _main_unless_stopped() -> int:
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    finally:
        _handle_stop_signals(signal.SIG_IGN)
        # It may still be put off, or native code may have turned it into an error of its own.
        if _signals_received:
            raise _Stopped(_signals_received[0])
    return status


def _status_of_main() -> int:
    try:
        return _main_unless_stopped()
    except UsageError as error:
        return _complain(str(error), 2)
    except DeviceUnavailable as error:
        return _complain(str(error), 3)
    except _Stopped as stop:
        return _complain(str(stop), 128 + stop.number)
    except BrokenPipeError:
        return _complain("the output was closed", _CLOSED_PIPE)
    except OSError as error:
        return _complain(f"{error.filename or 'output'}: {error.strerror or error}", 2)
    except MemoryError:
        return _complain("out of memory", 2)


def _complain(message: str, status: int) -> int:
    for stream, lines in ((sys.stdout, []), (sys.stderr, message.split("\n"))):
        try:
            stream.writelines(f"webnn-harness: {printable(line)}\n" for line in lines)
            stream.flush()
        except OSError:
            # What is still buffered would fail again, noisily, as the interpreter exits.
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
