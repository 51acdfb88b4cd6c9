"""The work that `run` sends to workers."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.adapter import Device
from webnn_harness.cases.entry import Entry
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.model.case import Case, ComputeCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.graph import Graph
from webnn_harness.model.result import Outcome, Status
from webnn_harness.model.steps import Steps, finish
from webnn_harness.model.tensor import Descriptor
from webnn_harness.operators.builder import GraphBuilder
from webnn_harness.operators.emulation import emulate
from webnn_harness.run.guards import guarded
from webnn_harness.run.judge import judging


class CaseTask(Struct, frozen=True):
    entry: Entry
    emulated: tuple[str, ...] = ()
    """The value of `--emulate`."""

    def __call__(self, device: Device) -> Outcome:
        return finish(self.steps(device))

    def steps(self, device: Device) -> Steps[Outcome]:
        try:
            case = load_case(self.entry)
        except InvalidCase as error:
            return Outcome(Status.INVALID, message=str(error))
        yield
        return (yield from case_steps(case, device, self.emulated))


def graph_for(device: Device, graph: Graph, emulated: tuple[str, ...]) -> Graph:
    """The graph that a device runs: with what it lacks, or what `--emulate` names, decomposed."""
    if emulated == ("none",):
        return graph
    return emulate(graph, lambda name: "all" in emulated or name in emulated or device.lacks(name))


def case_steps(case: Case, device: Device, emulated: tuple[str, ...]) -> Steps[Outcome]:
    if not isinstance(case, ComputeCase):
        return (yield from judging(case, device))
    device = guarded(device, case.tags)
    graph = graph_for(device, case.graph, emulated)
    if graph is case.graph:
        return (yield from judging(case, device))
    outcome = yield from judging(replace(case, graph=graph), device)
    return replace(outcome, emulated=True)


def run_case(case: Case, device: Device, emulated: tuple[str, ...] = ()) -> Outcome:
    return finish(case_steps(case, device, emulated))


def run_trivial_graph(device: Device) -> None:
    builder = GraphBuilder()
    a, b = (builder.input(name, Descriptor(DataType.FLOAT32, (1,))) for name in "ab")
    graph = builder.build(builder.call("add", a, b))
    device.run(graph, {name: np.ones(1, np.float32) for name in graph.inputs})
