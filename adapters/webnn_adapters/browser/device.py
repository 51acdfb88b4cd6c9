"""The adapter, and a WebNN context in a browser as its device."""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from importlib.resources import files
from importlib.util import find_spec
from typing import ClassVar

from msgspec.structs import replace

from webnn_adapters.browser.limits import draft_excess, graph_excess
from webnn_adapters.wire import REPLY_ERRORS, Connection, Json, call_to_json
from webnn_harness.adapter import (
    Adapter,
    Array,
    Descriptor,
    Device,
    DeviceInfo,
    DeviceUnavailable,
    Draft,
    Graph,
    Rejected,
    Unsupported,
    UsageError,
    host_platform,
)
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import suggest
from webnn_harness.model.graph import Call

_FLAG = "flag."
_EXTRA = ("playwright", "psutil", "websockets")
_SOFTWARE_RENDERER = re.compile("swiftshader|llvmpipe|lavapipe|basic render", re.IGNORECASE)


class BrowserDevice(Device):
    def __init__(self, page: Connection, hello: Json, info: DeviceInfo, stack: ExitStack) -> None:
        self.page = page
        self.info = info
        self._limits: Json = hello["limits"]
        self._methods = frozenset(hello["methods"])
        self._stack = stack

    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        calls = [node.call for node in graph.nodes]
        self._require_methods(calls)
        try:
            return self.page.run(graph, inputs, {"calls": [call_to_json(call) for call in calls]})
        except Rejected:
            if excess := graph_excess(self._limits, graph):
                raise Unsupported(excess) from None
            raise

    def validate(self, draft: Draft) -> Mapping[str, Descriptor]:
        self._require_methods(draft.calls)
        try:
            return self.page.validate(draft)
        except Rejected:
            if excess := draft_excess(self._limits, draft):
                raise Unsupported(excess) from None
            raise

    def lacks(self, operator: str) -> bool:
        return operator not in self._methods

    def close(self) -> None:
        self._stack.close()

    def _require_methods(self, calls: Iterable[Call]) -> None:
        """Calling a missing method throws a TypeError too, which must not pass for validation."""
        for call in calls:
            if self.lacks(call.operator):
                raise Unsupported(f"MLGraphBuilder has no {call.operator}()")


class BrowserAdapter(Adapter):
    devices = DEVICES
    known_options: ClassVar[Mapping[str, str]] = {
        "executable": "the browser's path or command; by default an installed one is found",
        "global": "window (the default) or worker: the scope in which WebNN is called",
        "headless": "true (the default) or false",
        f"{_FLAG}*": "a switch for the browser: flag.use-angle=vulkan gives --use-angle=vulkan",
    }

    def script(self) -> str:
        """The JavaScript that answers requests."""
        return files(__package__).joinpath("runner.js").read_text(encoding="utf-8")

    def open(self, device: str) -> Device:
        scope = self._choice("global", "window", "worker")
        headless = self._choice("headless", "true", "false") == "true"
        if not all(map(find_spec, _EXTRA)):
            raise DeviceUnavailable("not installed: pip install 'webnn-harness[browser]'")
        from webnn_adapters.browser.launch import running_browser
        from webnn_adapters.browser.page import open_page

        variant = {key: value for key, value in self.options.items() if key.startswith(_FLAG)}
        flags = {key.removeprefix(_FLAG): value for key, value in variant.items()}
        if device != "cpu":
            flags["enable-gpu"] = ""  # A headless browser uses a software renderer otherwise.
        if scope != "window":
            variant["global"] = scope
        with ExitStack() as stack:
            executable = self.options.get("executable")
            browser = stack.enter_context(running_browser(executable, flags, headless=headless))
            runtime = browser.send("Browser.getVersion")["product"]
            runtime = runtime.removeprefix("Headless").replace("/", " ")
            page = stack.enter_context(open_page(browser, scope, self.script()))
            try:
                hello = page.request({"type": "open", "device": device}).header
            except REPLY_ERRORS as error:
                raise DeviceUnavailable(
                    f"{runtime} has no WebNN back end for {device} ({error});"
                    " name a browser that has one with --option executable=PATH"
                ) from None
            info = DeviceInfo(runtime, f"WebNN {device}", host_platform(), variant=variant)
            if device == "gpu":
                info = describe_gpu(info, browser.send("SystemInfo.getInfo")["gpu"])
            elif device == "npu":
                info = replace(info, platform=host_platform("npu"))
            return BrowserDevice(page, hello, info, stack.pop_all())

    def _choice(self, key: str, *choices: str) -> str:
        value = self.options.get(key, choices[0]).lower()
        if value not in choices:
            raise UsageError(f"the option {key} cannot be '{value}'{suggest(value, choices)}")
        return value


def describe_gpu(info: DeviceInfo, gpu: Json) -> DeviceInfo:
    """Add what the DevTools protocol says of the GPU. One that it does not name may be software."""
    first: Json = next(iter(gpu["devices"]), {})
    name = gpu.get("auxAttributes", {}).get("glRenderer") or first.get("deviceString", "")
    software = _SOFTWARE_RENDERER.search(name)
    target = software[0] if software else f"gpu_{int(first.get('vendorId', 0)):04x}"
    return replace(
        info,
        provider=f"{info.provider} on {name or 'an unnamed GPU'}",
        platform=host_platform(target),
        simulated=bool(software) or not name,
    )
