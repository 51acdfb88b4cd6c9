"""The inside of a worker process: open one device, then run the tasks that arrive."""

import faulthandler
import io
import os
import sys
import time
from collections.abc import Callable, Mapping, MutableSequence, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from webnn_harness.adapter import Crashed, Device, implements, load_adapter
from webnn_harness.model.device import DeviceInfo
from webnn_harness.model.errors import DeviceUnavailable, UsageError
from webnn_harness.model.steps import Steps
from webnn_harness.run.judge import outcome_of_error
from webnn_harness.run.lifetime import detach
from webnn_harness.run.turns import Job, turns

Task = Callable[[Device], Any]
"""Any work on an open device. It and what it returns must be picklable.

If it has `steps(device)`, that gives the same work as `Steps`, to be done with its neighbours.
"""

_ABILITIES = ("validate", "run_into", "write_reproducer")
_SECONDS_BETWEEN_REPLIES = 0.03
_TASKS_TOGETHER = 24
_LOG_BYTES_KEPT = 8192


class Channel(Protocol):
    def send(self, obj: Any) -> None: ...
    def recv(self) -> Any: ...


class DeviceSpec(NamedTuple):
    adapter: str
    options: Mapping[str, str]
    device: str


class Opened(NamedTuple):
    info: DeviceInfo
    abilities: frozenset[str]
    """The optional methods of `Device` that it has."""


class NotReachable(DeviceUnavailable):
    """The adapter has no such device on any machine."""


def read_log(path: str) -> str:
    """The end of what a worker has printed."""
    with suppress(OSError), open(path, "rb") as log:  # noqa: PTH123
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES_KEPT))
        # faulthandler ends with a long list of modules, which would crowd out the cause.
        return log.read().decode(errors="replace").partition("\nExtension modules: ")[0]
    return ""


class _Console:
    """Sends all that the back end prints, from native code too, to a file."""

    def __init__(self, path: str) -> None:
        self._path = path
        log = os.open(path, os.O_WRONLY | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)
        unbuffered = io.FileIO(log, "a")
        sys.stdout = sys.stderr = io.TextIOWrapper(
            unbuffered, "utf-8", "backslashreplace", write_through=True
        )
        faulthandler.enable(2, all_threads=False)

    def take(self) -> str:
        if not os.lseek(2, 0, os.SEEK_END):
            return ""
        text = read_log(self._path)
        os.ftruncate(2, 0)
        return text

    def put_back(self, text: str) -> None:
        """What a task printed earlier. If it crashes, the parent finds only what the file holds."""
        with suppress(OSError):
            os.write(2, text.encode())


def serve(spec: DeviceSpec, channel: Channel, position: MutableSequence[int], log: str) -> None:
    """Send `Opened` or the reason why not, then lists of (value, log) for each list of tasks."""
    detach()
    console = _Console(log)
    try:
        device = _open(spec)
    except Crashed as error:
        channel.send(Crashed(str(error)))
        return
    except (UsageError, DeviceUnavailable) as error:
        kind = next(
            k for k in (NotReachable, DeviceUnavailable, UsageError) if isinstance(error, k)
        )
        channel.send(kind(str(error)))
        return
    except Exception as error:
        channel.send(DeviceUnavailable(f"opening it raised {type(error).__name__}: {error}"))
        return
    try:
        console.take()
        channel.send(Opened(device.info, frozenset(a for a in _ABILITIES if implements(device, a))))
        while tasks := channel.recv():
            _run_batch(tasks, device, channel, position, console)
    except Crashed as error:
        channel.send(Crashed(str(error)))
    finally:
        device.close()


def _open(spec: DeviceSpec) -> Device:
    adapter = load_adapter(spec.adapter, spec.options)
    if spec.device not in adapter.devices:
        raise NotReachable(f"this adapter has only {', '.join(adapter.devices)}")
    device = adapter.open(spec.device)
    if not isinstance(device, Device) or not isinstance(getattr(device, "info", None), DeviceInfo):
        raise UsageError(f"{spec.adapter}: open() must return a Device whose info is a DeviceInfo")
    return device


def _run_batch(
    tasks: Sequence[Task],
    device: Device,
    channel: Channel,
    position: MutableSequence[int],
    console: _Console,
) -> None:
    # A reply for each task would cost more than a small case does. The shared position tells
    # the parent which task was running if this process dies, and it repeats those not yet sent.
    replies = []
    last_reply = time.monotonic()
    for start in range(0, len(tasks), _TASKS_TOGETHER):
        jobs = [Job(_steps(task, device)) for task in tasks[start : start + _TASKS_TOGETHER]]
        logs = [""] * len(jobs)
        answered = 0
        for index in turns(jobs):
            position[0] = start + index
            job = jobs[index]
            if logs[index]:
                console.put_back(logs[index])
            job.step()
            logs[index] = console.take()
            if not job.done:
                continue
            while answered < len(jobs) and jobs[answered].done:
                replies.append((jobs[answered].value, logs[answered]))
                answered += 1
            if replies and (now := time.monotonic()) - last_reply > _SECONDS_BETWEEN_REPLIES:
                channel.send(replies)
                replies, last_reply = [], now
    if replies:
        channel.send(replies)


def _steps(task: Task, device: Device) -> Steps[Any]:
    try:
        return (yield from task.steps(device)) if hasattr(task, "steps") else task(device)
    except Crashed:
        raise
    except Exception as error:
        return outcome_of_error(error)
