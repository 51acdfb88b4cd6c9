"""What an open device says about itself."""

from collections.abc import Mapping

from msgspec import Struct

DEVICES = ("cpu", "gpu", "npu")


class DeviceInfo(Struct, frozen=True):
    runtime: str
    """The runtime and its version, such as `onnxruntime 1.32.0`."""
    provider: str
    """What computes, such as `CPUExecutionProvider` or the name of a GPU."""
    platform: str
    """`<os>-<arch>-<target>`, which names the layer of baselines. See `host_platform`."""
    simulated: bool = False
    """True for a simulator or a software renderer that stands in for a gpu or an npu."""
    variant: Mapping[str, str] | None = None
    """The options that change results, and so have baselines of their own. `None`: all given."""
