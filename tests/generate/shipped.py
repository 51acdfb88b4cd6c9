"""The built-in suite as a user's run reads it."""

from functools import cache

from msgspec.structs import replace

from webnn_harness.cases.files import collect
from webnn_harness.cases.loading import load_case
from webnn_harness.model.case import ComputeCase, ValidationCase
from webnn_harness.operators.evaluation import evaluate
from webnn_harness.project import BUILT_IN_SUITE


@cache
def files():
    return {
        file.key.file: [load_case(entry) for entry in file.entries]
        for file in collect([BUILT_IN_SUITE]).files
    }


def compute_cases(stem=None):
    groups = [files()[stem]] if stem else files().values()
    return [case for cases in groups for case in cases if isinstance(case, ComputeCase)]


def validation_cases(stem):
    return [case for case in files()[stem] if isinstance(case, ValidationCase)]


def every_value(case):
    """By operand: inputs, constants, intermediates and outputs."""
    return evaluate(replace(case.graph, outputs=tuple(case.graph.descriptors)), case.inputs)
