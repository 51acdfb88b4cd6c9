"""Sessions that run wholly on one provider, or not at all."""

from typing import Any, NamedTuple

from webnn_adapters.onnx_lowering import Model
from webnn_adapters.onnx_lowering.refusals import Recognising
from webnn_adapters.onnxruntime.providers import CPU
from webnn_adapters.onnxruntime.runtime import native, ort
from webnn_adapters.onnxruntime.targets import Target
from webnn_harness.adapter import Steps, Unsupported

LEVELS = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}

_READ_IN_PLACE = "session.use_external_initializer_file_buffers_directly"
_FALLBACK = "the provider refuses a node, which would fall back to the CPU"
_REFUSALS = {
    r"NOT_IMPLEMENTED : Could not find an implementation for (\w+)": r"no \1 kernel of this type",
    r"Provider type for (\w+) node .* is not set": r"no \1 kernel of this type",
    r"fallback to CPU EP has been explicitly disabled": _FALLBACK,
    r"not all nodes are supported by QNN-EP": _FALLBACK,
    r"Failed to finalize QNN graph.*Code: 1002": "QNN accepts the nodes, but cannot compile them",
    r"was inserted using the NHWC format .* not selected by that EP": _FALLBACK,
    r"Pad should be smaller than kernel": "pooling needs padding that is smaller than the window",
}
RECOGNISING_REFUSALS = Recognising(_REFUSALS)


class Setup(NamedTuple):
    """All that decides how a model runs."""

    target: Target
    optimize: str
    threads: int

    @property
    def nodes_may_stray(self) -> bool:
        """To another provider, or out of the graph."""
        return self.target.provider is not CPU or self.optimize != "none"

    def entries(self) -> dict[str, str]:
        """The session's configuration entries."""
        entries = {}
        if self.optimize != "none":
            entries["optimization.disable_specified_optimizers"] = "ConstantFolding"
        if self.target.provider is not CPU:
            entries["session.disable_cpu_ep_fallback"] = "1"
        return entries


class Sessions:
    """Makes native sessions: the Python wrapper adds time, and a fallback to the CPU."""

    def __init__(self, setup: Setup) -> None:
        target = setup.target
        self._setup = setup
        self._provider = target.provider.name
        self._options = _session_options(setup)
        self._built_in = ([], []) if target.library else ([self._provider], [dict(target.options)])
        # While one session lives, the provider stays set up, which saves most of a case's time.
        self._kept = None

    def release_provider(self) -> None:
        self._kept = None

    def create(self, model: Model) -> Steps[Any]:
        """The session reads `model.lent` in place, so the model must outlive its runs."""
        options = self._options
        if model.lent:
            options = _session_options(self._setup)
            options.add_session_config_entry(_READ_IN_PLACE, "1")
            buffers = list(model.lent.values())
            options.add_external_initializers_from_files_in_memory(
                list(model.lent), buffers, [buffer.nbytes for buffer in buffers]
            )
        with RECOGNISING_REFUSALS:
            session = native.InferenceSession(options, model.serialized, False, False)
            yield
            session.initialize_session(*self._built_in, set())
        # A provider that fails to load only warns, so ask where the nodes really went.
        if self._setup.nodes_may_stray:
            used = {part.ep_name for part in session.get_provider_graph_assignment_info()}
            if used != {self._provider}:
                raise Unsupported(_FALLBACK)
        if self._kept is None and self._provider != CPU.name and not model.lent:
            self._kept = session
        return session


def _session_options(setup: Setup) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, LEVELS[setup.optimize])
    options.intra_op_num_threads = setup.threads
    # Neither pays for a single run, and DirectML forbids the second.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    if setup.nodes_may_stray:
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    for entry in setup.entries().items():
        options.add_session_config_entry(*entry)
    if setup.target.library:
        options.add_provider_for_devices([setup.target.ep_device], dict(setup.target.options))
    return options
