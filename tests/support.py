"""What tests share: the real command, and short ways to write cases."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from webnn_harness.adapter import Device
from webnn_harness.cases.entry import describe_case
from webnn_harness.cases.loading import load_case
from webnn_harness.model.identity import FileKey
from webnn_harness.run.judge import judge

TESTS = Path(__file__).parent
ROOT = TESTS.parent
COMMAND = [sys.executable, "-m", "webnn_harness"]


def environment(**extra):
    """The environment of the command, in which `--adapter module:Class` finds tests' modules."""
    return {**os.environ, "PYTHONPATH": str(TESTS), "PYTHONUTF8": "1", **extra}


def harness(*arguments, cwd, env=None, timeout=300):
    """Run the real command. No input may end in a traceback of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run(*arguments, cwd, **keywords):
    """`webnn-harness run`, with the JSON report as `.report` and its results by name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        done = harness("run", *arguments, "--json", path, cwd=cwd, **keywords)
        assert path.exists(), done.output
        done.report = json.loads(path.read_text(encoding="utf-8"))
    done.results = {result["name"]: result for result in done.report["results"]}
    done.statuses = {name: result["status"] for name, result in done.results.items()}
    return done


def tensor(data, shape=None, data_type="float32", **more):
    shape = [len(data)] if shape is None else shape
    return {"data": data, "descriptor": {"shape": shape, "dataType": data_type}, **more}


def case(name, operator, inputs, expected, *arguments, **more):
    """A case of one operator, whose operands are `inputs` in order and then `arguments`."""
    call = {
        "name": operator,
        "arguments": [*({key: key} for key in inputs), *arguments],
        "outputs": "output",
    }
    graph = {"inputs": inputs, "operators": [call], "expectedOutputs": {"output": expected}}
    return {"name": name, "graph": graph, **more}


def negation(name, values=(1.0, 2.0), expected=None, **more):
    """A case that passes, unless `expected` says otherwise."""
    expected = [-value for value in values] if expected is None else expected
    return case(name, "neg", {"input": tensor(list(values))}, tensor(list(expected)), **more)


def judge_outputs(loaded, outputs):
    """The outcome of a case on a back end that gives these outputs."""

    class Giving(Device):
        def run(self, graph, inputs):
            return outputs

    return judge(loaded, Giving())


def write_cases(path, *cases):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"tests": list(cases)}, indent=1), encoding="utf-8")
    return path


def load(written):
    """Load one case, given as JSON data, without a file."""
    entry = describe_case(written, FileKey("suite", "file"), "file.json", 1, json.dumps(written))
    return load_case(entry)


def numbered(folder, count, file="neg"):
    """Cases named `case 1`, `case 2`… whose first value is their number, for `scripted.py`."""
    cases = (negation(f"case {n}", [float(n), 0.5, 0.25, 8.0]) for n in range(1, count + 1))
    return write_cases(folder / "suite" / f"{file}.json", *cases)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")
