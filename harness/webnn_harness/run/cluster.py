"""The pool on a Dask cluster. Dask schedules; this only says which workers have the device."""

import logging
import pickle
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from webnn_harness.model.errors import DeviceUnavailable, UsageError
from webnn_harness.run import cluster_worker
from webnn_harness.run.pool import next_batch_size
from webnn_harness.run.process import Done
from webnn_harness.run.worker import DeviceSpec, Opened, Task

_SECONDS_TO_CONNECT = 10
_SECONDS_WITHOUT_WORKERS = 10
_POLL_SECONDS = 0.5
_BATCH_SECONDS = 1.0


class _Sent(NamedTuple):
    tasks: list[Task]
    workers: frozenset[str]
    at: float


class ClusterPool:
    def __init__(
        self, address: str, spec: DeviceSpec, timeout: float, *, allow_simulated: bool
    ) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs the extra 'dask' of webnn-harness") from None
        # It logs tracebacks for what is handled here, such as a worker that has gone.
        for logger in ("distributed", "distributed.client"):
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._dask: Any = distributed
        self._address, self._allow_simulated = address, allow_simulated
        try:
            self._client = self._dask.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise DeviceUnavailable(f"no Dask scheduler answers at {address}: {error}") from None
        self._token = uuid.uuid4().hex
        # As bytes, because Dask would otherwise take records apart in search of its own tasks.
        self._session = pickle.dumps(cluster_worker.Session(self._token, spec, timeout))
        self._probes: dict[str, Any] = {}
        self._able: dict[str, Opened] = {}
        self._refusals: dict[str, Exception] = {}
        self._first: Opened | None = None
        self._threads = 1
        self._surveyed = self._last_able = time.monotonic()

    def open(self) -> Opened:
        while self._first is None:
            self._survey()
            if self._probes:
                self._wait(self._probes.values())
            elif self._able:
                self._first = self._able[min(self._able)]
            elif self._refusals:
                raise self._no_worker()
            else:
                time.sleep(_POLL_SECONDS)
        return self._first

    def expect(self, tasks: int) -> None:
        """The cluster's workers are there already."""

    def run(self, tasks: Iterable[Task]) -> Iterator[Done]:
        abilities = self.open().abilities
        source, again, size = iter(tasks), deque[list[Task]](), 1
        sent: dict[Any, _Sent] = {}
        try:
            while True:
                if time.monotonic() - self._surveyed > _POLL_SECONDS:
                    self._survey()
                able = frozenset(w for w, has in self._able.items() if has.abilities >= abilities)
                # Dask moves a dead worker's batch to another of those that it was allowed.
                for future in [f for f in sent if sent[f].workers.isdisjoint(self._able)]:
                    again.append(sent.pop(future).tasks)
                    future.cancel()
                while able and len(sent) < 2 * self._threads:
                    batch = again.popleft() if again else list(islice(source, size))
                    if not batch:
                        break
                    future = self._submit(able, cluster_worker.run_batch, pickle.dumps(batch))
                    sent[future] = _Sent(batch, able, time.monotonic())
                if able and not sent:
                    return
                for future in self._wait(sent):
                    if (answer := self._answer(future)) is not None:
                        batch, _, at = sent.pop(future)
                        size = next_batch_size(size, (time.monotonic() - at) / _BATCH_SECONDS)
                        yield from (replace(d, task=batch[d.task]) for d in pickle.loads(answer))
        finally:
            with suppress(Exception):  # The scheduler may be why this ends.
                self._client.cancel(list(sent))

    def close(self) -> Sequence[str]:
        if self._client.status == "running":
            with suppress(Exception):
                self._client.run(cluster_worker.end_session, self._token, on_error="ignore")
        self._client.close(timeout=_SECONDS_TO_CONNECT)
        return ()

    def _submit(self, workers: Iterable[str], function: Any, *arguments: bytes) -> Any:
        self._require_scheduler()
        return self._client.submit(
            function, self._session, *arguments, workers=list(workers), pure=False
        )

    def _wait(self, futures: Iterable[Any]) -> list[Any]:
        if not (futures := list(futures)):
            time.sleep(_POLL_SECONDS)
        elif self._client.status == "running":
            with suppress(TimeoutError, CancelledError), self._client.as_current():
                self._dask.wait(futures, _POLL_SECONDS, "FIRST_COMPLETED")
        self._require_scheduler()
        return [future for future in futures if future.done()]

    def _answer(self, future: Any) -> Any:
        """`None` if the worker died with the answer, and Dask is computing it again."""
        try:
            return future.result(timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            return None
        except (DeviceUnavailable, UsageError):
            raise
        except (Exception, CancelledError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise DeviceUnavailable(f"the cluster failed with {cause}") from None

    def _survey(self) -> None:
        """Forget the workers that have gone, and ask new ones whether they have the device."""
        self._require_scheduler()
        try:
            threads = self._client.nthreads()
        except OSError as error:
            raise DeviceUnavailable(f"lost the scheduler at {self._address}: {error}") from None
        for known in (self._probes, self._able, self._refusals):
            for worker in known.keys() - threads.keys():
                del known[worker]
        for worker in threads.keys() - {*self._probes, *self._able, *self._refusals}:
            self._probes[worker] = self._submit([worker], cluster_worker.open_device)
        for worker in [worker for worker, probe in self._probes.items() if probe.done()]:
            self._admit(worker, self._probes.pop(worker))
        self._threads = sum(threads[worker] for worker in self._able)
        self._surveyed = time.monotonic()
        if self._able or self._probes:
            self._last_able = self._surveyed
        elif self._surveyed - self._last_able > _SECONDS_WITHOUT_WORKERS:
            raise self._no_worker()

    def _admit(self, worker: str, probe: Any) -> None:
        try:
            opened = self._answer(probe)
        except (DeviceUnavailable, UsageError) as error:
            self._refusals[worker] = error
            return
        if opened and opened.info.simulated and not self._allow_simulated:
            self._refusals[worker] = DeviceUnavailable(
                "it is only simulated; pass --allow-simulated to use it anyway"
            )
        elif opened:
            self._able[worker] = opened

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise DeviceUnavailable(f"lost the scheduler at {self._address}")

    def _no_worker(self) -> Exception:
        if {type(why) for why in self._refusals.values()} == {UsageError}:
            return next(iter(self._refusals.values()))
        reasons = (f"\n{worker}: {why}" for worker, why in sorted(self._refusals.items()))
        return DeviceUnavailable(f"no worker of {self._address} has it{''.join(reasons)}")
