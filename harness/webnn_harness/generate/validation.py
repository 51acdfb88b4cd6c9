"""Calls that a builder must refuse, and calls whose output descriptors it must get right."""

from collections.abc import Iterator
from functools import partial
from math import inf, nan
from typing import Any

from msgspec.structs import replace

from webnn_harness.generate.coverage import option_values
from webnn_harness.generate.families import add_call, family_of
from webnn_harness.generate.scene import compose
from webnn_harness.generate.sketch import Pins, main_operand
from webnn_harness.generate.tags import REQUIRED
from webnn_harness.model.case import ComputeCase, ValidationCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import RuleError
from webnn_harness.model.graph import Call, Draft
from webnn_harness.model.tensor import Descriptor
from webnn_harness.operators.parameters import ANY, UNBOUNDED, Attribute, Operand
from webnn_harness.operators.record import Operator

Changes = Iterator[tuple[str, Pins]]


def validation_cases(operator: Operator) -> Iterator[ValidationCase]:
    t = main_operand(operator).required[0]
    every = {option.name: option_values(option)[-1] for option in operator.options}
    drawn = {"no options": {}, "every option": every} if every else {"no options": {}}
    examples = []
    for topic, pins in drawn.items():
        draw = partial(add_call, name=operator.name, data_type=t, pins=pins)
        examples.append(compose(f"{operator.name} accepts {topic}", draw))
    yield from map(_accepted, examples)
    bare, full = (_described_arguments(examples[at]) for at in (0, -1))
    for topic, change in _signature_faults(operator, full):
        # An attribute goes into the bare call, where no other option overrides it.
        is_attribute = isinstance(operator.parameters[next(iter(change))], Attribute)
        yield _refused(operator, topic, {**(bare if is_attribute else full), **change})
    if refusals := family_of(operator).refusals(operator.name):
        for topic, change in refusals.changes.items():
            yield _refused(operator, topic, {**refusals.valid, **change})


def _accepted(case: ComputeCase) -> ValidationCase:
    graph = case.graph
    inputs = {name: graph.descriptors[name] for name in (*graph.inputs, *graph.constants)}
    draft = Draft(inputs, tuple(node.call for node in graph.nodes), graph.outputs)
    expected = {name: graph.descriptors[name] for name in graph.outputs}
    return ValidationCase(case.name, draft, expected, case.tags)


def _described_arguments(case: ComputeCase) -> dict[str, Any]:
    """The arguments of a case's one call, with descriptors in place of operands."""
    (node,) = case.graph.nodes
    arguments = {**node.call.arguments, **node.call.options}
    described = {key: case.graph.descriptors[name] for key, name in node.operands.items()}
    if "inputs" in arguments:
        return arguments | {"inputs": list(described.values())}
    return arguments | described


def draft_of(operator: Operator, arguments: Pins) -> Draft:
    """One call. Operands are descriptors, or shapes of the operand's first required type."""
    inputs: dict[str, Descriptor] = {}

    def define(name: str, operand: Operand, given: Any) -> str:
        is_described = isinstance(given, Descriptor)
        inputs[name] = given if is_described else Descriptor(operand.required[0], given)
        return name

    values = dict(arguments)
    for operand in operator.operands:
        if (given := values.get(operand.name)) is None:
            continue
        if operand.variadic:
            values[operand.name] = [define(f"input{i}", operand, g) for i, g in enumerate(given)]
        else:
            values[operand.name] = define(operand.name, operand, given)
    positional = {p.name: values[p.name] for p in operator.arguments}
    options = {p.name: values[p.name] for p in operator.options if p.name in values}
    return Draft(inputs, (Call(operator.name, positional, options, ("output",)),), ("output",))


def _refused(operator: Operator, topic: str, arguments: Pins) -> ValidationCase:
    name = f"{operator.name} refuses {topic}"
    return ValidationCase(name, draft_of(operator, arguments), None, (REQUIRED,))


def _signature_faults(operator: Operator, valid: Pins) -> Changes:
    for parameter in operator.parameters.values():
        if isinstance(parameter, Attribute):
            for topic, value in _bad_values(parameter, valid[parameter.name]):
                yield f"{parameter.name} {topic}", {parameter.name: value}
            if parameter.name in ("axis", "axes"):
                # As an int32 this is -1, which other frameworks take for the last axis.
                far = 2**32 - 1 if parameter.name == "axis" else [0, 2**32 - 1]
                yield f"{parameter.name} far past the rank", {parameter.name: far}
        elif parameter.variadic:
            first, *others = valid[parameter.name]
            retyped = replace(first, data_type=DataType.FLOAT16)
            yield f"{parameter.name} of two types", {parameter.name: [*others, retyped]}
            yield f"{parameter.name} of rank 0", {parameter.name: [(), ()]}
        else:
            yield from _bad_types(operator, parameter, valid)
            yield from _bad_ranks(parameter, valid[parameter.name])


def _bad_types(operator: Operator, operand: Operand, valid: Pins) -> Changes:
    def retyped(names: list[str], t: DataType) -> Pins:
        return {name: replace(valid[name], data_type=t) for name in names}

    if operand.same_type_as:
        others = (t for t in (*operand.allowed, *ANY) if t is not valid[operand.name].data_type)
        yield f"{operand.name} of another type", retyped([operand.name], next(others))
        return
    # Its siblings change with it, so that the type alone is at fault.
    group = [o.name for o in operator.operands if operand.name in (o.name, o.same_type_as)]
    forbidden = [t for t in ANY if t not in operand.allowed]
    for t in dict.fromkeys(forbidden[:1] + forbidden[2:3] + forbidden[-1:]):
        yield f"{operand.name} of type {t}", retyped(group, t)


def _bad_ranks(operand: Operand, valid: Descriptor) -> Changes:
    least, most = operand.ranks
    shapes = [valid.shape[len(valid.shape) - least + 1 :]] if least else []
    if most != UNBOUNDED:
        shapes.append((1,) * (most + 1 - len(valid.shape)) + valid.shape)
    for shape in shapes:
        yield f"{operand.name} of rank {len(shape)}", {operand.name: replace(valid, shape=shape)}


def _bad_values(attribute: Attribute, valid: Any) -> Iterator[tuple[str, Any]]:
    """What WebIDL refuses, and lists of another length than the record's."""
    is_list = isinstance(valid, list | tuple)
    candidates: dict[str, Any]
    if attribute.choices:
        candidates = {"unknown": ["unknown", *valid[1:]] if is_list else "unknown"}
    elif is_list:
        candidates = {"negative": [-1, *valid[1:]]}
    elif attribute.cast:
        candidates = {"NaN": nan, "infinite": inf}
    else:
        candidates = {} if isinstance(valid, bool) else {"negative": -1}
    if is_list:
        candidates |= {"too short": valid[:-1], "too long": [*valid, valid[-1]]}
    for topic, value in candidates.items():
        try:
            attribute.convert(value)
        except RuleError:
            yield topic, value
