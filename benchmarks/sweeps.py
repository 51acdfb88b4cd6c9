"""The sweeps against their targets, on ONNX Runtime's CPU provider.

    python benchmarks/sweeps.py [float16] [exp] [shapes] [--fraction 1/16]

float16  all values of every unary operator, through the command: under 5 s
exp      float32 values of exp: at most a third of the time of a plain NumPy loop in one process,
         with under 500 MB a worker. `--fraction 1` is all 2^32; a fraction is spread over them.
shapes   small graphs through the command, less its start-up: at most 3 times a bare session

CPU time stands beside wall time, since it says more on a busy machine. It needs a Unix.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

from msgspec.structs import replace

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from webnn_adapters.onnx_lowering import lower
from webnn_harness.model.datatypes import DataType
from webnn_harness.reports.terminal import ProgressDisplay
from webnn_harness.settings import Settings
from webnn_harness.sweep.session import Conduct, Sweep
from webnn_harness.sweep.shapes.subject import ShapeOptions, shape_search
from webnn_harness.sweep.values.measure import WRONG_INFINITY, WRONG_NAN
from webnn_harness.sweep.values.subject import ValueOptions, ValueSubject, misses, value_search

PLAIN_CHUNK = 2**20
SHAPE_SWEEPS = ("matmul", "gemm", "conv2d", "transpose,gather", "softmax,reduceSum,reduceMax")
RANDOM_SWEEP = "add,concat,exp,layerNormalization,pad,reshape,slice,split,tile,where"
FLOOR_UNITS = 16


@contextmanager
def timed():
    def cpu():
        return sum(os.times()[:4])

    spent, wall, used = SimpleNamespace(), time.perf_counter(), cpu()
    yield spent
    spent.wall, spent.cpu = time.perf_counter() - wall, cpu() - used


def command(line):
    """How many inputs or graphs a sweep covered, and how long it took."""
    with tempfile.TemporaryDirectory() as folder, timed() as spent:
        words = [sys.executable, "-m", "webnn_harness", "sweep", *line.split(), "--json", "-"]
        done = subprocess.run(words, cwd=folder, capture_output=True, check=False)
    report = json.loads(done.stdout)
    assert report["finished"] or "--time-limit" in line, done.stderr
    return report["parts"][0]["covered"], spent


def bare_session(model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.serialized, options, ["CPUExecutionProvider"])


def float16(_):
    count, spent = command("values --op unary --dtype float16 --jobs 1")
    print(f"float16  {count:,} inputs in {spent.wall:.2f} s ({spent.cpu:.2f} s of CPU)")


@dataclass(frozen=True)
class Part(ValueSubject):
    fraction: Fraction

    def units(self):
        units = super().units()
        return units[: max(1, int(len(units) * self.fraction))]


def plain_exp(form, units):
    """The worst ULP error, and how many NaNs and infinities are wrong."""
    session = bare_session(lower(form.graph(PLAIN_CHUNK)))
    name, worst, wrong = session.get_inputs()[0].name, 0, 0

    def ordered(values):
        bits = values.view(np.int32).astype(np.int64)
        return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)

    with np.errstate(all="ignore"):
        for unit in units:
            for start in range(unit.start, unit.start + unit.size, PLAIN_CHUNK):
                x = np.arange(start, start + PLAIN_CHUNK, dtype=np.uint32).view(np.float32)
                (actual,) = session.run(None, {name: x})
                expected = np.exp(x.astype(np.float64)).astype(np.float32)
                finite = np.isfinite(actual) & np.isfinite(expected)
                same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
                wrong += np.count_nonzero(~finite & ~same)
                ulps = np.where(finite, np.abs(ordered(actual) - ordered(expected)), 0)
                worst = max(worst, int(ulps.max()))
    return worst, wrong


def exp(args):
    search = value_search(["exp"], [DataType.FLOAT32], ValueOptions(0, exhaustive=True), ())
    part = Part(search.subjects[0].whole, False, args.fraction)
    with (
        tempfile.TemporaryDirectory() as folder,
        timed() as ours,
        closing(ProgressDisplay()) as bar,
    ):
        sweep = Sweep(replace(search, subjects=[part]), Settings(), Conduct(Path(folder), 1))
        tally = sweep.run(bar, fork=sys.platform == "linux").parts[0].tallies[part.label]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    with timed() as plain:
        worst, wrong = plain_exp(part.whole.form, part.units())
    non_finite = misses(tally, WRONG_NAN) + misses(tally, WRONG_INFINITY)
    assert (tally.worst["ULP"].error, non_finite) == (worst, wrong), "the two disagree"
    print(f"exp      {tally.compared:,} inputs, worst {worst} ULP, {Settings().workers} workers")
    for name, spent in (("sweep", ours), ("plain", plain)):
        print(f"         {name} {spent.wall:6.1f} s ({spent.cpu:.1f} s of CPU)")
    print(f"         ratio {ours.wall / plain.wall:6.2f}   ({ours.cpu / plain.cpu:.2f} of CPU)")
    print(
        f"         largest worker {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MiB"
    )


def floor(operators):
    """Seconds of CPU to make a session from a ready model, and to run it."""
    search = shape_search(operators.split(","), [DataType.FLOAT32], ShapeOptions(), ())
    cases = [u.maker.case(place) for u in search.units()[:FLOOR_UNITS] for place in u.places]
    ready = []
    for case in cases:
        model = lower(case.graph)
        feed = {value: np.asarray(case.inputs[name]) for name, value in model.inputs.items()}
        ready.append((model, feed))
    bare_session(ready[0][0])
    began = time.process_time()
    for model, feed in ready:
        bare_session(model).run(None, feed)
    return (time.process_time() - began) / len(ready)


def shapes(_):
    print(f"shapes   {'ms of CPU a graph':24}{'graphs':>7} {'sweep':>6} {'floor':>6} {'ratio':>6}")
    for operators in (*SHAPE_SWEEPS, RANDOM_SWEEP):
        line = f"shapes --op {operators} --dtype float32 --jobs 1"
        (first, start), (count, spent) = command(f"{line} --time-limit 0.001"), command(line)
        ours, bare = 1000 * (spent.cpu - start.cpu) / (count - first), 1000 * floor(operators)
        name = "ten at random" if operators == RANDOM_SWEEP else operators
        print(f"         {name:24}{count:7} {ours:6.2f} {bare:6.2f} {ours / bare:6.1f}")


if __name__ == "__main__":
    # exp comes first: it forks, which is sound only before a runtime is opened here.
    benchmarks = {benchmark.__name__: benchmark for benchmark in (exp, float16, shapes)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fraction", type=Fraction, default=Fraction(1, 16))
    args = parser.parse_args()
    if unknown := set(args.names) - benchmarks.keys():
        parser.error(f"no benchmark is named {unknown.pop()}")
    for name, benchmark in benchmarks.items():
        if name in args.names or not args.names:
            benchmark(args)
