"""The device named is the device used: no absent provider, fallback or simulator is green."""

import os
import subprocess
import sys
from importlib.util import find_spec
from typing import NamedTuple

import pytest

from operators.calls import example, float32
from support import case, environment, harness, run, tensor, write_cases
from webnn_adapters.onnx_lowering import lower
from webnn_adapters.onnxruntime.providers import provider_named
from webnn_adapters.onnxruntime.sessions import Sessions, Setup
from webnn_adapters.onnxruntime.targets import Target
from webnn_harness.adapter import DeviceUnavailable, Unsupported, UsageError, finish, load_adapter


class Simulator(NamedTuple):
    device: str
    provider: str
    target: str

    @property
    def flags(self):
        return "--device", self.device, "--option", f"provider={self.provider}", "--no-baselines"


LAVAPIPE = Simulator("gpu", "webgpu", "lavapipe")
HTP = Simulator("npu", "qnn", "qnn_sim_v75_soc57")


def require(simulator):
    if not find_spec(provider_named(simulator.provider).package):
        pytest.skip(f"the extra {simulator.provider} is not installed")
    if simulator is LAVAPIPE and "lvp_icd" not in os.environ.get("VK_ICD_FILENAMES", ""):
        pytest.skip("VK_ICD_FILENAMES does not name lavapipe")
    if (
        simulator is HTP
        and "-x86_64-" not in load_adapter("reference", {}).open("cpu").info.platform
    ):
        pytest.skip("the HTP simulator is for x86-64")
    return simulator


@pytest.fixture(params=[LAVAPIPE, HTP], ids=["lavapipe", "htp"])
def simulator(request):
    return require(request.param)


def addition(name, data_type="float16", **more):
    a, b = (tensor([1, 2], data_type=data_type, **more) for _ in "ab")
    return case(name, "add", {"a": a, "b": b}, tensor([2, 4], data_type=data_type))


@pytest.fixture
def cases(tmp_path):
    return write_cases(tmp_path / "add.json", addition("add"))


@pytest.mark.parametrize(
    ("device", "provider", "words"),
    [
        ("gpu", "cuda", "pip install 'onnxruntime-gpu[cuda,cudnn]'"),
        ("npu", "vitisai", "Ryzen AI"),
        ("gpu", "cpu", "CPUExecutionProvider cannot serve the gpu"),
        ("npu", "CPUExecutionProvider", "CPUExecutionProvider cannot serve the npu"),
    ],
)
def test_a_provider_that_cannot_serve_is_unavailable(device, provider, words, cases):
    flags = "--device", device, "--option", f"provider={provider}", "--allow-simulated"
    done = harness("run", cases, *flags, cwd=cases.parent)
    assert done.returncode == 3
    assert words in " ".join(done.output.split())


def test_directml_takes_no_option_that_overrides_its_npu_filter():
    adapter = load_adapter("onnxruntime", {"provider": "directml", "provider.device_id": "0"})
    with pytest.raises(UsageError, match="would not run on the npu"):
        adapter.open("npu")


def test_a_library_that_is_no_plug_in_is_unavailable(cases):
    with pytest.raises(DeviceUnavailable, match=r"add\.json does not load"):
        load_adapter("onnxruntime", {"provider": "cuda", "library": str(cases)}).open("gpu")


def test_a_provider_that_fails_to_load_runs_nothing_on_the_cpu(monkeypatch):
    """Even with the runtime's own guard off, the proof of where the nodes went holds."""
    monkeypatch.setattr(Setup, "entries", lambda _: {})
    sessions = Sessions(Setup(Target(provider_named("cuda"), {}, {}, "", ""), "none", 1))
    sessions._built_in = [], []  # What the runtime makes of a provider that does not load.
    with pytest.raises(Unsupported, match="fall back to the CPU"):
        finish(sessions.create(lower(example("neg", float32([1])).graph)))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere WebGPU needs no Vulkan")
def test_webgpu_without_a_driver_is_unavailable(cases):
    pytest.importorskip("onnxruntime_ep_webgpu")
    absent = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], str(cases.parent / "none"))
    done = harness("run", cases, *LAVAPIPE.flags, "--allow-simulated", cwd=cases.parent, env=absent)
    assert done.returncode == 3
    assert "mesa-lavapipe" in done.output


def test_a_simulator_needs_the_flag(simulator, cases):
    done = harness("run", cases, *simulator.flags, cwd=cases.parent)
    assert done.returncode == 3
    assert "--allow-simulated" in done.output


def test_a_simulator_runs_what_it_can_and_leaves_nothing_to_the_cpu(simulator, tmp_path):
    cases = addition("add"), addition("cpu only", "uint64"), addition("constants", constant=True)
    path = write_cases(tmp_path / "add.json", *cases)
    assert set(run(path, "--no-baselines", cwd=tmp_path).statuses.values()) == {"PASS"}
    flags = *simulator.flags, "--allow-simulated", "--option", "optimize=all"
    done = run(path, *flags, cwd=tmp_path)
    assert done.statuses == {
        "add": "PASS",
        "cpu only": "UNSUPPORTED",
        "constants": "PASS" if simulator is LAVAPIPE else "UNSUPPORTED",
    }
    assert "fall back to the CPU" in done.results["cpu only"]["message"]
    assert done.returncode == 1
    assert "simulated" in done.output
    assert f"-{simulator.target}" in done.output


def test_a_node_that_is_forced_to_the_cpu_does_not_pass(tmp_path):
    negated = case("neg", "neg", {"input": tensor([1])}, tensor([-1]))
    flags = *require(LAVAPIPE).flags, "--allow-simulated"
    forced = "--option", "provider.forceCpuNodeNames=value1"
    path = write_cases(tmp_path / "neg.json", negated)
    assert run(path, *flags, cwd=tmp_path).statuses == {"neg": "PASS"}
    assert run(path, *flags, *forced, cwd=tmp_path).statuses == {"neg": "UNSUPPORTED"}


def test_a_case_does_not_inherit_the_epsilon_of_the_one_before(tmp_path):
    def normalization(epsilon, spread):
        x, expected = (tensor([-n, n], [1, 1, 1, 2]) for n in (1, spread))
        options = {"options": {"epsilon": epsilon}}
        return case(str(epsilon), "instanceNormalization", {"input": x}, expected, options)

    path = write_cases(tmp_path / "a.json", normalization(3, 0.5), normalization(15, 0.25))
    done = run(path, *require(LAVAPIPE).flags, "--allow-simulated", "--jobs", 1, cwd=tmp_path)
    assert done.statuses == {"3": "PASS", "15": "PASS"}


def test_the_soc_names_the_platform(cases):
    soc = "--option", "provider.htp_arch=73", "--option", "provider.soc_model=60"
    done = run(cases, *require(HTP).flags, "--allow-simulated", *soc, cwd=cases.parent)
    assert done.returncode == 0
    assert "-qnn_sim_v73_soc60" in done.output


def test_no_option_turns_the_npu_into_a_cpu(cases):
    swap = "--option", "provider.backend_path=libQnnCpu.so"
    done = harness("run", cases, *require(HTP).flags, "--allow-simulated", *swap, cwd=cases.parent)
    assert done.returncode == 2
    assert "would not run on the npu" in done.output


REPRODUCE = """
import sys, pathlib, numpy as np
from operators.calls import example
from webnn_harness.adapter import load_adapter, finish
device = load_adapter("onnxruntime", {"provider": sys.argv[2]}).open(sys.argv[1])
graph, inputs = example("add", np.float16([1, 2]), np.float16([3, 4]))
total = np.zeros(2, np.float16)
device.run_into(graph, inputs, {graph.outputs[0]: total})
assert total.tolist() == [4, 6]
device.write_reproducer(graph, inputs, pathlib.Path())
"""


def test_bindings_and_reproducers_use_the_provider(simulator, tmp_path):
    # A process that has opened either simulator can no longer fork.
    command = [sys.executable, "-c", REPRODUCE, simulator.device, simulator.provider]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True)
    script = tmp_path / "reproduce.py"
    assert provider_named(simulator.provider).name in script.read_text()
    assert "disable_cpu_ep_fallback" in script.read_text()
    assert "float16 [4.0, 6.0]" in subprocess.check_output([sys.executable, script], text=True)
