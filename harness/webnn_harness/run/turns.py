"""Several pieces of work that advance together, one step of each at a time.

Small cases are bound by the processor's caches. Loading many, then lowering them and then running
them is quicker than finishing each before the next.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from webnn_harness.model.steps import Steps

T = TypeVar("T")

_SECONDS_TOGETHER = 0.05


class Job(Generic[T]):
    value: T
    """Set once it is done."""

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps
        self.done = False

    def step(self) -> None:
        try:
            next(self._steps)
        except StopIteration as end:
            self.value, self.done = end.value, True


def turns(jobs: Sequence[Job[T]]) -> Iterator[int]:
    """The index of each job that the caller is to step, until all are done.

    Slow jobs gain nothing from company, and their results are awaited, so they finish in order.
    """
    deadline = time.monotonic() + _SECONDS_TOGETHER
    waiting = list(range(len(jobs)))
    while waiting and time.monotonic() < deadline:
        for index in waiting:
            yield index
            if time.monotonic() >= deadline:
                break
        waiting = [index for index in waiting if not jobs[index].done]
    for index in waiting:
        while not jobs[index].done:
            yield index


def finish_all(work: Sequence[Steps[T]]) -> list[T]:
    jobs = list(map(Job, work))
    for index in turns(jobs):
        jobs[index].step()
    return [job.value for job in jobs]
