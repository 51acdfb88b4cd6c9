"""A back end that computes as the reference does, and misbehaves on cue.

`--option on.3=crash` acts on the case whose first input starts with 3; `on.any` acts on all.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from webnn_harness.adapter import (
    Adapter,
    Crashed,
    Device,
    DeviceInfo,
    DeviceUnavailable,
    Unsupported,
)
from webnn_harness.operators.evaluation import evaluate


def hang_in_native_code():
    ctypes.PyDLL(None).sleep(1000)  # It keeps the interpreter's lock.


def shifted(values, ulps, count=1):
    moved = np.array(values)
    moved.reshape(-1).view(np.int32)[: int(count)] += int(ulps)
    return moved


class ScriptedDevice(Device):
    def __init__(self, options, device):
        self.options = options
        self.buffer = np.empty(4, np.float32)
        platform = os.environ.get("SCRIPTED_PLATFORM") or options.get("platform", "os-arch-one")
        self.info = DeviceInfo("scripted 1", device, platform, "simulated" in options, variant={})

    def close(self):
        if "close" in self.options:
            os.abort()

    def note(self, pid):
        if "pids" in self.options:
            Path(self.options["pids"], str(pid)).touch()

    def run(self, graph, inputs):
        self.note(os.getpid())
        outputs = evaluate(graph, inputs)
        first = next(iter((inputs | graph.constants).values()))
        cue = self.options.get(f"on.{first.flat[0]:g}", self.options.get("on.any", "pass"))
        action, *details = cue.split(":")
        name, values = next(iter(outputs.items()))
        match action:
            case "off":
                return {name: shifted(values, *details)}
            case "nan":
                return {name: np.full_like(values, np.nan)}
            case "shape":
                return {name: values[None]}
            case "type":
                return {name: values.astype(np.float64)}
            case "nothing":
                return {}
            case "none":
                return None
            case "modify":
                first.flat[-1] += 1
            case "unsupported":
                raise Unsupported("no kernel")
            case "error":
                raise ValueError("a bug")
            case "sys.exit":
                sys.exit(0)
            case "exit":
                os._exit(0)
            case "crash":
                os.write(2, b"last words\n")
                ctypes.string_at(0)
            case "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "memory":
                np.empty(2**60, np.uint8)
            case "lost":
                raise Crashed("its server went away")
            case "hang":
                hang_in_native_code()
            case "child":
                self.note(
                    subprocess.Popen([sys.executable, "-c", "import time;time.sleep(999)"]).pid
                )
                hang_in_native_code()
            case "reuse":
                self.buffer[:] = values
                return {name: self.buffer}
            case "stage":
                self.staging = vars(self).get("staging", first)
                self.staging[...] = first
            case "vast":
                return {name: np.broadcast_to(np.float32(0), (2**30, 2**30))}
            case "stop":
                next(iter(()))
            case "slow":
                time.sleep(float(details[0]))
            case "noise":
                os.write(1, b"vendor noise\n")
                print("more noise", file=sys.stderr)
                return {name: shifted(values, *details)}
            case "flaky":
                with Path(self.options["counter"]).open("ab") as counter:
                    counter.write(b".")
                    return {name: shifted(values, counter.tell() % 2)}
        return outputs


class SteppingDevice(ScriptedDevice):
    """It takes three steps, and runs in the one that the option `step` names."""

    def run_in_steps(self, graph, inputs):
        for step in range(3):
            if "talk" in self.options:
                print(f"step {step}")
            if step == int(self.options["step"]):
                outputs = self.run(graph, inputs)
            yield
        return outputs


class Scripted(Adapter):
    devices = ("cpu", "gpu")
    known_options = dict.fromkeys(
        ["on.*", "open", "close", "platform", "simulated", "pids", "counter", "step", "talk"], ""
    )

    def open(self, device):
        match os.environ.get("SCRIPTED_OPEN") or self.options.get("open"):
            case "crash":
                os.write(2, b"driver mismatch\n")
                os.abort()
            case "error":
                raise RuntimeError("no driver")
            case "absent":
                raise DeviceUnavailable("install the driver")
            case "count":
                with Path(self.options["counter"]).open("a") as counter:
                    counter.write(".")
            case "once":
                try:
                    Path(self.options["counter"]).touch(exist_ok=False)
                except FileExistsError:
                    raise DeviceUnavailable("it is busy") from None
        return (SteppingDevice if "step" in self.options else ScriptedDevice)(self.options, device)


def flags(*cues, **options):
    """`flags("3=crash", platform="a-b-c")`"""
    pairs = [*(f"on.{cue}" for cue in cues), *(f"{k}={v}" for k, v in options.items())]
    return ["--adapter", "scripted:Scripted", *(f"--option={pair}" for pair in pairs)]
