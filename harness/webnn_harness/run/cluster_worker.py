"""What runs on a Dask worker: a local pool, so that a crash there still costs one task."""

import multiprocessing
import pickle
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from webnn_harness.run.pool import WorkerPool
from webnn_harness.run.worker import DeviceSpec, Opened

# A client that is killed cannot say that it has finished.
_IDLE_SECONDS = 60

_lock = threading.Lock()
_idle: dict[str, list[tuple[WorkerPool, threading.Timer]]] = defaultdict(list)
_ended: set[str] = set()


class Session(NamedTuple):
    """One client's use of one device."""

    token: str
    spec: DeviceSpec
    timeout: float


def open_device(packed_session: bytes) -> Opened:
    with _leased(pickle.loads(packed_session)) as pool:
        return pool.open()


def run_batch(packed_session: bytes, packed_tasks: bytes) -> bytes:
    """Each `Done` comes back with its task's position in place of the task."""
    session, tasks = pickle.loads(packed_session), pickle.loads(packed_tasks)
    positions = defaultdict(list)
    for position, task in enumerate(tasks):
        positions[id(task)].append(position)
    finished = []
    with _leased(session) as pool:
        for done in pool.run(tasks):
            finished.append(replace(done, task=positions[id(done.task)].pop()))
            if session.token in _ended:
                break
    return pickle.dumps(finished)


def end_session(token: str) -> None:
    with _lock:
        _ended.add(token)
    _close_idle(token)


def _close_idle(token: str) -> None:
    with _lock:
        pools = _idle.pop(token, [])
    for pool, timer in pools:
        timer.cancel()
        pool.close()


@contextmanager
def _leased(session: Session) -> Iterator[WorkerPool]:
    with _lock:
        pool, timer = _idle[session.token].pop() if _idle[session.token] else (None, None)
    if timer:
        timer.cancel()
    # Dask starts its workers as daemons, which multiprocessing forbids to have children.
    multiprocessing.current_process().daemon = False
    pool = pool or WorkerPool(session.spec, 1, session.timeout)
    try:
        yield pool
    except BaseException:
        pool.close()
        raise
    timer = threading.Timer(_IDLE_SECONDS, _close_idle, [session.token])
    timer.daemon = True
    with _lock:
        _idle[session.token].append((pool, timer))
        timer.start()
    if session.token in _ended:
        _close_idle(session.token)
