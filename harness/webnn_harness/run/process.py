"""One worker process, as its parent sees it."""

import atexit
import multiprocessing
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from msgspec import Struct

from webnn_harness.adapter import Crashed
from webnn_harness.model.errors import DeviceUnavailable
from webnn_harness.model.result import Outcome, Status
from webnn_harness.run.lifetime import describe_exit, kill_tree, spawning
from webnn_harness.run.worker import DeviceSpec, Opened, Task, read_log, serve

START_METHOD_VARIABLE = "WEBNN_HARNESS_START_METHOD"
_LEAST_SECONDS_TO_OPEN = 15


class Done(Struct, frozen=True):
    task: Any
    value: Any
    """What the task returned, or an `Outcome` if it raised, crashed or hung."""
    log: str
    device: Opened
    lost: bool = False
    """Whether it took its worker down."""


class WorkerProcess:
    """Opening while `opened` is `None`; then idle, or busy with `batch`; at last `dead`."""

    def __init__(self, spec: DeviceSpec, timeout: float, start_method: str) -> None:
        self.opened: Opened | None = None
        self.batch: list[Task] = []
        """Sent, and not yet answered."""
        self.dead = False
        self.assigned_at = time.monotonic()
        self._timeout = timeout
        self._answered = 0
        self._seen, self._seen_at = 0, self.assigned_at
        context: Any = multiprocessing.get_context(start_method)
        self.channel, theirs = context.Pipe()
        self._position = context.RawArray("q", 1)
        descriptor, self._log = tempfile.mkstemp(".log", "webnn-harness-")
        os.close(descriptor)
        arguments = spec, theirs, self._position, self._log
        self._process = context.Process(target=serve, args=arguments)
        with nullcontext() if start_method == "fork" else spawning():
            self._process.start()
        theirs.close()
        # For a pool that an interruption kept from being closed: the interpreter would wait for it.
        atexit.register(self.kill)

    @property
    def idle(self) -> bool:
        return self.opened is not None and not self.batch and not self.dead

    def assign(self, tasks: Sequence[Task]) -> None:
        self.batch = list(tasks)
        self._answered = self._seen = self._position[0] = 0
        self.assigned_at = self._seen_at = time.monotonic()
        with suppress(OSError):  # If it has died, `poll` finds out.
            self.channel.send(self.batch)

    def poll(self, readable: bool) -> list[Done]:
        """What has finished. Raises if the device does not open."""
        if readable:
            try:
                return self._receive(self.channel.recv())
            except (EOFError, OSError):
                wait([self._process.sentinel], 1)
                return self._died()
        if not self._process.is_alive() and not self.channel.poll():
            return self._died()
        now = time.monotonic()
        if self._position[0] != self._seen:
            self._seen, self._seen_at = self._position[0], now
        limit = self._timeout if self.opened else max(self._timeout, _LEAST_SECONDS_TO_OPEN)
        if not self.idle and now - self._seen_at > limit and not self.channel.poll():
            return self._lose(Status.TIMEOUT, f"no answer within {limit:g} s", self._seen)
        return []

    def _receive(self, message: Any) -> list[Done]:
        self._seen_at = time.monotonic()
        if isinstance(message, Opened):
            self.opened = message
            return []
        if isinstance(message, Crashed):
            wait([self._process.sentinel], 2)  # Time to close its device.
            return self._lose(Status.CRASH, str(message), self._position[0])
        if isinstance(message, Exception):
            self.kill()
            raise message
        assert self.opened is not None
        replies = zip(self.batch, message, strict=False)
        done = [Done(task, value, log, self.opened) for task, (value, log) in replies]
        del self.batch[: len(done)]
        self._answered += len(done)
        return done

    def _died(self) -> list[Done]:
        self._end()
        cause = f"the worker {describe_exit(self._process.exitcode)}"
        return self._lose(Status.CRASH, cause, self._position[0])

    def _lose(self, status: Status, cause: str, position: int) -> list[Done]:
        log = read_log(self._log)
        self.kill()
        if self.opened is None:
            printed = log.partition("Fatal Python error")[0].strip()[-1000:]
            last_words = f"; it printed:\n{printed}" if printed else ""
            raise DeviceUnavailable(f"while opening it, {cause}{last_words}")
        if not self.batch:
            return []
        culprit = self.batch.pop(max(0, position - self._answered))
        return [Done(culprit, Outcome(status, message=cause), log, self.opened, lost=True)]

    def ask_to_stop(self) -> None:
        with suppress(OSError):
            self.channel.send(None)

    def wait_for_exit(self, seconds: float) -> None:
        wait([self._process.sentinel], max(0, seconds))

    @property
    def ending(self) -> str | None:
        """How it ended, unless that was a clean exit."""
        code = self._process.exitcode
        return f"a worker {describe_exit(code)}" if code else None

    def kill(self) -> None:
        self._end()
        atexit.unregister(self.kill)
        self.channel.close()
        with suppress(OSError):
            Path(self._log).unlink()

    def _end(self) -> None:
        if not self.dead:
            kill_tree(self._process.pid)
            self._process.kill()
            self._process.join(5)
            self.dead = True
