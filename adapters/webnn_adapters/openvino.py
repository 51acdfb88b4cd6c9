"""OpenVINO, on its CPU, GPU and NPU devices, through the ONNX lowering."""

import os
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from webnn_adapters.onnx_lowering import lacks, lower
from webnn_adapters.onnx_lowering.options import (
    SHARED_OPTIONS,
    opset_from,
    opset_variant,
    prefixed,
    threads_from,
)
from webnn_adapters.onnx_lowering.refusals import Recognising, refuse_constant_outputs
from webnn_harness.adapter import (
    Adapter,
    Array,
    DataType,
    Descriptor,
    Device,
    DeviceInfo,
    DeviceUnavailable,
    Graph,
    Unsupported,
    UsageError,
    from_bytes,
    host_platform,
    to_bytes,
)
from webnn_harness.model.device import DEVICES

_CONVERTER = "openvino.tools.ovc"
_PRECISION = "INFERENCE_PRECISION_HINT"
_DRIVERS = {
    "cpu": "reinstall openvino",
    "gpu": "it needs an Intel GPU, with Intel's OpenCL driver",
    "npu": "it needs an Intel NPU, with Intel's NPU driver and Level Zero",
}
_REFUSALS = {
    r"only supports resize on spatial dimensions": "it resizes spatial dimensions only",
}


def _import_openvino() -> Any:
    """Its model converter reports each import, and only the newest telemetry heeds the opt-out."""
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    modules: dict[str, Any] = sys.modules
    modules.setdefault(_CONVERTER, None)  # OpenVINO goes on without a converter that won't import.
    try:
        import openvino
    except ModuleNotFoundError:
        raise DeviceUnavailable("not installed: pip install 'webnn-harness[openvino]'") from None
    finally:
        if modules[_CONVERTER] is None:
            del modules[_CONVERTER]
    return openvino


class OpenVinoDevice(Device):
    def __init__(self, device: str, options: Mapping[str, str]) -> None:
        self._opset, threads = opset_from(options), threads_from(options)
        self._ov = _import_openvino()
        self._core = core = self._ov.Core()
        self._name = name = device.upper()
        if not any(found.partition(".")[0] == name for found in core.available_devices):
            raise DeviceUnavailable(f"OpenVINO finds no {name}: {_DRIVERS[device]}")
        self._given = prefixed(options, "property.")
        settings: dict[str, Any] = {"EXECUTION_MODE_HINT": "ACCURACY"} if name != "NPU" else {}
        platform = host_platform(f"intel_{device}")
        if name == "CPU":
            # Pinning would put every worker on the same core.
            settings |= {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
            # Some processors default to bfloat16, and only some can compute in float16.
            settings[_PRECISION] = "f32"
            has_float16 = "FP16" in core.get_property(name, "OPTIMIZATION_CAPABILITIES")
            uses_float16 = has_float16 and self._given.get(_PRECISION) == "f16"
            platform = host_platform() + ("_fp16" if uses_float16 else "")
        core.set_property(name, settings)
        for key, value in self._given.items():
            try:
                core.set_property(name, {key: value})
            except RuntimeError:
                raise UsageError(f"OpenVINO's {name} does not take {key}={value}") from None
        self.info = DeviceInfo(
            f"openvino {self._ov.get_version().partition('-')[0]}",
            core.get_property(name, "FULL_DEVICE_NAME").strip(),
            platform,
            variant=opset_variant(self._opset)
            | {f"property.{key}": value for key, value in self._given.items()},
        )

    def lacks(self, operator: str) -> bool:
        return lacks(operator, self._opset)

    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        if self._name != "CPU":
            refuse_constant_outputs(graph)
        model = lower(graph, self._opset)
        with Recognising(_REFUSALS):
            read = self._core.read_model(model.serialized)
            compiled = self._core.compile_model(read, self._name, self._precision(graph))
            used = np.atleast_1d(compiled.get_property("EXECUTION_DEVICES"))
            if {name.partition(".")[0] for name in used} != {self._name}:
                raise Unsupported(f"it would fall back to {', '.join(used)}")
            request = compiled.create_infer_request()
            for index, (name, value) in enumerate(model.inputs.items()):
                _fill(request.get_input_tensor(index), inputs[name], value.data_type)
            request.infer(share_outputs=True)
        return {
            name: _values(request.get_output_tensor(index), value.data_type)
            for index, (name, value) in enumerate(model.outputs.items())
        }

    def _precision(self, graph: Graph) -> dict[str, str]:
        """A GPU computes in the graph's own float type."""
        if self._name != "GPU" or _PRECISION in self._given:
            return {}
        floats = {x.data_type for x in graph.descriptors.values() if x.data_type.is_float}
        return {_PRECISION: "f16" if floats == {DataType.FLOAT16} else "f32"}


def _fill(tensor: Any, values: Array, data_type: DataType) -> None:
    if data_type.bits == 4:
        values = np.frombuffer(to_bytes(values, data_type), tensor.data.dtype)
    tensor.data[...] = values


def _values(tensor: Any, data_type: DataType) -> Array:
    if tensor.element_type.bitwidth == 4:
        return from_bytes(tensor.data.tobytes(), Descriptor(data_type, tuple(tensor.shape)))
    return np.array(tensor.data)


class OpenVinoAdapter(Adapter):
    devices = DEVICES
    known_options: ClassVar[Mapping[str, str]] = {
        **SHARED_OPTIONS,
        "property.*": "a property of the device, such as property.DEVICE_ID=1",
    }

    def open(self, device: str) -> Device:
        return OpenVinoDevice(device, self.options)
