"""Validation of one call: its arguments against the signature, then the operator's own rules."""

from collections.abc import Container, Mapping
from functools import lru_cache
from typing import Any

from webnn_harness.model.errors import CaseError, RuleError, suggest
from webnn_harness.model.graph import Call, Node
from webnn_harness.model.limits import MAX_RANK, MAX_TENSOR_BYTES
from webnn_harness.model.tensor import Descriptor
from webnn_harness.numerics.rounding import cast_number
from webnn_harness.operators.parameters import MANDATORY, UNBOUNDED, Attribute, Operand, brief
from webnn_harness.operators.record import Arguments, Operator
from webnn_harness.operators.registry import OPERATORS, operator_named
from webnn_harness.operators.rules import MAX_DIMENSION


@lru_cache(4096)
def check_descriptor(descriptor: Descriptor) -> None:
    shape = descriptor.shape
    if len(shape) > MAX_RANK:
        raise RuleError(f"rank {len(shape)} is above the limit of {MAX_RANK}")
    if shape and min(shape) < 1:
        raise RuleError(f"{descriptor} has a dimension below 1")
    if descriptor.size > MAX_DIMENSION or descriptor.byte_length > MAX_TENSOR_BYTES:
        raise RuleError(f"{descriptor} is above the limit of {MAX_TENSOR_BYTES} bytes or elements")


def given_values(call: Call, defined: Container[str]) -> dict[str, Any]:
    """The call's values by parameter name. Every name in the call must mean something."""
    operator = operator_named(call.operator)
    parameters, options = operator.arguments, operator.option_names
    given = {}
    for position, (written, value) in enumerate(call.arguments.items()):
        if position >= len(parameters):
            names = ", ".join(parameter.name for parameter in parameters)
            hint = "belongs in options" if written in options else f"is one too many after {names}"
            raise CaseError(f"the argument '{written}' {hint}", (written,))
        # Upstream goes by position and labels arguments freely, but a swap is surely a slip.
        name = parameters[position].name
        if written != name and written in operator.parameters:
            raise CaseError(f"'{written}' stands where '{name}' belongs", (written,))
        given[name] = value
    for name, value in call.options.items():
        if name in options:
            given[name] = value
        elif name != "label":
            raise CaseError(f"unknown option '{name}'{suggest(name, [*options, 'label'])}", (name,))
    for operand in operator.operands:
        value = given.get(operand.name)
        for item in value if isinstance(value, (list, tuple)) else (value,):
            if isinstance(item, str) and item not in defined:
                raise CaseError(f"the operand '{item}' is not defined", (operand.name,))
    return given


def bind(call: Call, descriptors: Mapping[str, Descriptor]) -> tuple[Node, list[Descriptor]]:
    """The validated node of a call, and the descriptors of its outputs."""
    node, arguments = convert_arguments(call, descriptors)
    inferred = OPERATORS[call.operator].infer(arguments)
    outputs = inferred if isinstance(inferred, list) else [inferred]
    for output in outputs:
        check_descriptor(output)
    return node, outputs


def convert_arguments(call: Call, descriptors: Mapping[str, Descriptor]) -> tuple[Node, Arguments]:
    """Check each argument on its own, and fill in the defaults."""
    given = given_values(call, descriptors)
    operator = OPERATORS[call.operator]
    a = Arguments()
    operands: dict[str, str] = {}
    attributes: dict[str, Any] = {}
    for position, (name, parameter) in enumerate(operator.parameters.items()):
        value = given.get(name)
        try:
            if isinstance(parameter, Attribute):
                value = attributes[name] = _attribute(operator, parameter, value, a)
            elif parameter.variadic:
                if not isinstance(value, list | tuple):
                    raise RuleError(f"{brief(value)} is not a list of operands")
                operands |= {f"{name}[{index}]": item for index, item in enumerate(value)}
                value = [_operand(parameter, item, descriptors, a) for item in value]
            elif value is not None:
                operands[name] = value
                value = _operand(parameter, value, descriptors, a)
            elif position < len(operator.arguments):
                raise RuleError("is missing")
        except CaseError as error:
            raise type(error)(f"{name}: {error.cause}", (name,)) from None
        setattr(a, name, value)
    return Node(operator.name, operands, attributes, call.outputs, call), a


def node_arguments(node: Node, values: Mapping[str, Any], output: Descriptor) -> Arguments:
    """The arguments of a node, with each operand's name replaced by its entry in `values`."""
    a = Arguments(**node.attributes)
    a.output, names = output, node.operands
    for operand in OPERATORS[node.operator].operands:
        if operand.variadic:
            setattr(a, operand.name, [values[name] for name in names.values()])
        else:
            name = names.get(operand.name)
            setattr(a, operand.name, None if name is None else values[name])
    return a


def _attribute(operator: Operator, parameter: Attribute, value: Any, a: Arguments) -> Any:
    if value is not None:
        value = parameter.convert(value)
    elif parameter.default is MANDATORY:
        raise RuleError("is missing")
    else:
        value = parameter.default(a) if callable(parameter.default) else parameter.default
    if parameter.cast:
        return cast_number(value, getattr(a, operator.arguments[0].name).data_type)
    return value


def _operand(
    parameter: Operand, name: Any, descriptors: Mapping[str, Descriptor], a: Arguments
) -> Descriptor:
    if not isinstance(name, str):
        raise RuleError(f"{brief(name)} is not the name of an operand")
    descriptor = descriptors[name]
    data_type, rank = descriptor.data_type, len(descriptor.shape)
    if parameter.same_type_as:
        wanted = getattr(a, parameter.same_type_as).data_type
        if data_type is not wanted:
            raise RuleError(f"is {data_type}, and {parameter.same_type_as} is {wanted}")
    elif data_type not in parameter.allowed:
        raise RuleError(f"is {data_type}, which is not one of {', '.join(parameter.allowed)}")
    least, most = parameter.ranks
    if not least <= rank <= most:
        rest = "" if least == most else " or more" if most == UNBOUNDED else f" to {most}"
        raise RuleError(f"has rank {rank}, not {least}{rest}")
    return descriptor
