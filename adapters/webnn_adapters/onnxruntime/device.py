"""An open device: a graph becomes a model, a session and a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from webnn_adapters.onnx_lowering import Model, lacks, lower
from webnn_adapters.onnx_lowering.protobuf import ELEMENT_TYPES
from webnn_adapters.onnx_lowering.refusals import refuse_constant_outputs
from webnn_adapters.onnxruntime.providers import CPU
from webnn_adapters.onnxruntime.runtime import native, ort
from webnn_adapters.onnxruntime.sessions import RECOGNISING_REFUSALS, Sessions, Setup
from webnn_harness.adapter import (
    Array,
    Device,
    DeviceInfo,
    Graph,
    Steps,
    finish,
    from_bytes,
    to_bytes,
)


class OnnxRuntimeDevice(Device):
    def __init__(self, setup: Setup, opset: int, variant: Mapping[str, str]) -> None:
        target = setup.target
        self.info = DeviceInfo(
            f"onnxruntime {ort.__version__}",
            target.description,
            target.platform,
            target.simulated,
            {**target.variant, **variant},
        )
        self._setup = setup
        self._opset = opset
        self._sessions = Sessions(setup)
        # Any other session holds threads, or a part of a device, for as long as it waits.
        self._sessions_can_wait = target.provider is CPU and setup.threads == 1

    def lacks(self, operator: str) -> bool:
        return lacks(operator, self._opset)

    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        return finish(self._running(graph, inputs))

    def run_in_steps(self, graph: Graph, inputs: Mapping[str, Array]) -> Steps[Mapping[str, Array]]:
        if self._sessions_can_wait:
            return (yield from self._running(graph, inputs))
        return self.run(graph, inputs)

    def _running(self, graph: Graph, inputs: Mapping[str, Array]) -> Steps[Mapping[str, Array]]:
        model = self._prepare(graph)
        if model.has_packed_ends:  # NumPy has no 4-bit type, so only a binding can pass them.
            outputs = {
                name: np.empty(value.shape, value.data_type.numpy)
                for name, value in model.outputs.items()
            }
            self._run_bound(graph, model, inputs, outputs)
            return outputs
        feeds = {value: inputs[name] for name, value in model.inputs.items()}
        yield
        session = yield from self._sessions.create(model)
        yield
        with RECOGNISING_REFUSALS:
            results = session.run(list(model.outputs.values()), feeds, None)
        return dict(zip(model.outputs, results, strict=True))

    def run_into(
        self, graph: Graph, inputs: Mapping[str, Array], outputs: Mapping[str, Array]
    ) -> None:
        self._run_bound(graph, self._prepare(graph), inputs, outputs)

    def write_reproducer(
        self, graph: Graph, inputs: Mapping[str, Array], folder: Path
    ) -> Sequence[Path]:
        from webnn_adapters.onnxruntime.reproducer import write_reproducer

        return write_reproducer(self._setup, self._prepare(graph, lend=False), inputs, folder)

    def _prepare(self, graph: Graph, *, lend: bool = True) -> Model:
        provider = self._setup.target.provider
        if provider.compiles:
            refuse_constant_outputs(graph)
        if provider.isolated and any(node.operator in provider.isolated for node in graph.nodes):
            self._sessions.release_provider()
        return lower(graph, self._opset, lend=lend)

    def _run_bound(
        self, graph: Graph, model: Model, inputs: Mapping[str, Array], outputs: Mapping[str, Array]
    ) -> None:
        session = finish(self._sessions.create(model))
        binding = native.SessionIOBinding(session)
        host = native.OrtDevice(native.OrtDevice.cpu(), native.OrtDevice.default_memory(), 0)
        packed = {}
        for bind, values, buffers in (
            (binding.bind_input, model.inputs, inputs),
            (binding.bind_output, model.outputs, outputs),
        ):
            for name, value in values.items():
                buffer, data_type = buffers[name], value.data_type
                if data_type.bits == 4:
                    buffer = packed[name] = np.array(bytearray(to_bytes(buffer, data_type)))
                if (
                    not buffer.flags.c_contiguous
                    or buffer.nbytes != graph.descriptors[name].byte_length
                ):
                    raise ValueError(f"the buffer of '{name}' is no {graph.descriptors[name]}")
                bind(value, host, ELEMENT_TYPES[data_type], value.shape, buffer.ctypes.data)
        with RECOGNISING_REFUSALS:
            session.run_with_iobinding(binding, None)
        binding.synchronize_outputs()
        for name in packed.keys() & model.outputs.keys():
            outputs[name][...] = from_bytes(packed[name].tobytes(), graph.descriptors[name])
