"""Running one case on an open device, and judging what comes back."""

import traceback
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from webnn_harness.adapter import Crashed, Device, Rejected, Unsupported, implements
from webnn_harness.model.case import Case, ComputeCase, ValidationCase
from webnn_harness.model.result import Comparison, Failure, Outcome, Status
from webnn_harness.model.steps import Steps, finish
from webnn_harness.model.tensor import Array
from webnn_harness.numerics.compare import combine, compare, identical
from webnn_harness.run.lending import copies

_MOST_BYTES_IN_STEPS = 2**18


def judge(case: Case, device: Device) -> Outcome:
    """The outcome of a case. Only `Crashed` escapes, since the device must then be replaced."""
    return finish(judging(case, device))


def judging(case: Case, device: Device) -> Steps[Outcome]:
    try:
        if isinstance(case, ValidationCase):
            return _judge_validation(case, device)
        inputs, constants = copies(case.inputs), copies(case.graph.constants)
        graph, lent = replace(case.graph, constants=constants), inputs | constants
        if implements(device, "run_in_steps") and _is_small(case):
            outputs = yield from device.run_in_steps(graph, inputs)
        else:
            outputs = device.run(graph, inputs)
        return _judge_outputs(case, outputs, lent)
    except (Crashed, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # An adapter's sys.exit() is one more error.
        return outcome_of_error(error)


def _is_small(case: ComputeCase) -> bool:
    """Whether many such cases can hold their tensors at once."""
    tensors = *case.inputs.values(), *case.graph.constants.values(), *case.expected.values()
    return sum([values.nbytes for values in tensors]) <= _MOST_BYTES_IN_STEPS


def outcome_of_error(error: BaseException) -> Outcome:
    if isinstance(error, Unsupported):
        return Outcome(Status.UNSUPPORTED, message=str(error))
    if isinstance(error, Rejected):
        return _failed(Failure.REJECTED, str(error))
    kind = type(error).__name__
    trace = "".join(traceback.format_exception(error, limit=-4))
    return Outcome(Status.ERROR, kind, f"{kind}: {error}", log=trace)


def _judge_outputs(
    case: ComputeCase, outputs: Mapping[str, Array], lent: Mapping[str, Array]
) -> Outcome:
    """`lent` has the copies of the inputs and constants that the back end was given."""
    if not isinstance(outputs, Mapping):
        raise TypeError(f"run() must return a mapping of names, not {type(outputs).__name__}")
    if outputs.keys() != case.expected.keys():
        return _failed(Failure.OUTPUTS, f"got {list(outputs)}, expected {list(case.expected)}")
    originals = {**case.inputs, **case.graph.constants}
    for name, values in lent.items():
        if not identical(values, originals[name]):
            return _failed(Failure.MODIFIED_INPUT, f"the back end changed '{name}'")
    parts = []
    for name, expected in case.expected.items():
        actual = np.asarray(outputs[name])
        if actual.dtype != expected.dtype:
            wanted = case.graph.descriptors[name].data_type
            return _failed(Failure.TYPE, f"'{name}' is {actual.dtype}, expected {wanted}")
        if actual.shape != expected.shape:
            shapes = f"{list(actual.shape)}, expected {list(expected.shape)}"
            return _failed(Failure.SHAPE, f"'{name}' is {shapes}")
        parts.append(compare(actual, expected, case.tolerances[name], name))
    comparison = combine(parts)
    if not comparison.missed:
        return Outcome(Status.PASS, comparison=comparison)
    return replace(_failed(Failure.VALUES, _describe_miss(case, comparison)), comparison=comparison)


def _describe_miss(case: ComputeCase, comparison: Comparison) -> str:
    worst = comparison.worst
    assert worst is not None
    typed = case.expected[worst.output].dtype.type
    error = "no budget covers that"
    if worst.ulp is not None:
        error = f"off by {worst.ulp} ULP ({worst.absolute:.3g} absolute)"
    return (
        f"{worst.output}{list(worst.position)} is {typed(worst.actual)!s},"
        f" expected {typed(worst.expected)!s}: {error}; the budget is {comparison.tolerance};"
        f" {comparison.missed} of {comparison.compared} elements missed"
    )


def _judge_validation(case: ValidationCase, device: Device) -> Outcome:
    try:
        descriptors = device.validate(case.draft)
    except Rejected:
        if case.expected is None:
            return Outcome(Status.PASS)
        raise
    if case.expected is None:
        return _failed(Failure.ACCEPTED, "expected a TypeError")
    if descriptors.keys() != case.expected.keys():
        return _failed(Failure.OUTPUTS, f"got {list(descriptors)}, expected {list(case.expected)}")
    for name, expected in case.expected.items():
        if (actual := descriptors[name]) != expected:
            kind = Failure.SHAPE if actual.data_type == expected.data_type else Failure.TYPE
            return _failed(kind, f"'{name}' is {actual}, expected {expected}")
    return Outcome(Status.PASS)


def _failed(kind: Failure, detail: str) -> Outcome:
    return Outcome(Status.FAIL, kind.value, f"{kind}: {detail}")
