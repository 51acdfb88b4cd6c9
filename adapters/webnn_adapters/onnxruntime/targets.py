"""Finding a provider on this machine, and telling hardware from a simulator."""

import os
import platform
import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from webnn_adapters.onnxruntime.providers import CPU, QNN, WEBGPU, Provider
from webnn_adapters.onnxruntime.runtime import ort
from webnn_harness.adapter import DeviceUnavailable, UsageError, host_platform

_SIMULATED_SOC = {"htp_arch": "75", "soc_model": "57"}


class Target(Struct, frozen=True):
    """A provider that is present, set up for one device."""

    provider: Provider
    options: Mapping[str, str]
    variant: Mapping[str, str]
    """What sets it apart from the device's usual set-up, beyond what its platform name says."""
    description: str
    platform: str
    simulated: bool = False
    library: str | None = None
    """The path of a plug-in."""
    ep_device: Any = None
    """The plug-in's own handle of the device."""


def find_target(
    provider: Provider, device: str, given: Mapping[str, str], library: str | None
) -> Target:
    """`given` holds the user's provider options. Raises `DeviceUnavailable`."""
    if device != "gpu" and (moving := provider.gpu_options & given.keys()):
        raise UsageError(f"provider.{min(moving)} chooses a GPU, and would not run on the {device}")
    os.environ.update(provider.environment)
    library = library or _packaged_library(provider)
    ep_device = _plug_in_device(provider, device, library) if library else None
    if not library and provider.name not in _built_in():
        raise DeviceUnavailable(f"not installed: {provider.remedy}")
    on_hardware = ep_device is not None and _kind(ep_device) == device
    if library and not on_hardware and provider not in (WEBGPU, QNN):
        raise DeviceUnavailable(f"the plug-in finds no {device}: install the device's driver")

    choosing = dict(provider.devices[device])
    if provider is QNN:
        backend = "QnnHtp.dll" if sys.platform == "win32" else "libQnnHtp.so"
        choosing["backend_path"] = str(Path(library).with_name(backend)) if library else backend
    for key, value in choosing.items():
        # Another unit of the same kind, or another build of the same back end, is allowed.
        if Path(given.get(key, value)).stem != Path(value).stem:
            raise UsageError(f"provider.{key}={given[key]} would not run on the {device}")
    usual = {**provider.options, **choosing}
    variant = {f"provider.{key}": value for key, value in given.items() if usual.get(key) != value}
    version = ep_device.ep_metadata.get("version", "") if ep_device else ""
    target = Target(
        provider,
        options=usual | dict(given),
        variant=variant,
        description=f"{provider.name} {version}".strip(),
        platform=host_platform(None if device == "cpu" else provider.key),
        library=library,
        ep_device=ep_device,
    )
    if provider is WEBGPU:
        return _identify_renderer(target, software=library is not None and not on_hardware)
    if provider is QNN and not on_hardware and platform.machine().lower() in ("x86_64", "amd64"):
        return _simulate_soc(target)
    if device == "cpu" and provider is not CPU:
        return replace(target, variant=variant | {"provider": provider.key})
    return target


def _identify_renderer(target: Target, *, software: bool) -> Target:
    name = "a software renderer" if software else "a GPU"
    if sys.platform == "linux":
        from webnn_adapters.onnxruntime.vulkan import vulkan_devices

        devices = vulkan_devices()
        index = target.options.get("adapterIndex", "0")
        software, name = devices[min(int(index) if index.isdecimal() else 0, len(devices) - 1)]
    if software:
        renderer = "lavapipe" if name.startswith("llvmpipe") else "webgpu_software"
        target = replace(target, platform=host_platform(renderer), simulated=True)
    return replace(target, description=f"{target.description} on {name}")


def _simulate_soc(target: Target) -> Target:
    """Qualcomm's x86 libraries simulate an NPU, and its numbers depend on the SoC."""
    options = _SIMULATED_SOC | dict(target.options)
    named = [f"provider.{key}" for key in _SIMULATED_SOC]
    return replace(
        target,
        options=options,
        variant={key: value for key, value in target.variant.items() if key not in named},
        description=f"{target.description} on the HTP simulator",
        platform=host_platform("qnn_sim_v{htp_arch}_soc{soc_model}".format_map(options)),
        simulated=True,
    )


@cache
def _built_in() -> list[str]:
    return list(ort.get_available_providers())


def _packaged_library(provider: Provider) -> str | None:
    if provider.name in _built_in() or not provider.package or not find_spec(provider.package):
        return None
    return str(import_module(provider.package).get_library_path())


@cache
def _register(name: str, library: str) -> None:
    try:
        ort.register_execution_provider_library(name, library)
    except Exception as error:
        raise DeviceUnavailable(f"{library} does not load: {error}") from None


def _plug_in_device(provider: Provider, device: str, library: str) -> Any:
    _register(provider.name, library)
    offered = [found for found in ort.get_ep_devices() if found.ep_name == provider.name]
    if not offered:
        raise DeviceUnavailable(f"{library} offers no device under this provider's name")
    return max(offered, key=lambda found: _kind(found) == device)


def _kind(ep_device: Any) -> str:
    return str(ep_device.device.type.name).lower()
