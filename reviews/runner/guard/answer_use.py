"""The schema of the answer that a bare `interrupt()` expects, read from how the node's source uses it.

Three uses are understood: a test for truth, comparisons with literals, and reading by keys. A wrong schema is
worse than none, so anything else leaves the answer free-form.
"""

import ast
import logging
from collections.abc import Sequence
from types import FrameType
from typing import Any

from .answer_choices import choices_for, whole_test
from .answer_flow import Kind, Use, Value, order_of, statements_before, uses_of
from .call_sites import UNKNOWN, find_call

Schema = dict[str, Any]

logger = logging.getLogger(__name__)

_BY_KEY = {Kind.SUBSCRIPT, Kind.GET, Kind.CONTAINS}


def answer_schema(frame: FrameType) -> Schema | None:
    """The schema of the answer to the `interrupt()` that the frame is calling now, or None if it is not certain."""
    try:
        return _schema(_uses_in(frame))
    except Exception:
        logger.debug("The use of an answer in %s could not be read.", frame.f_code.co_qualname, exc_info=True)
        return None


def is_tested_for_truth(frame: FrameType) -> bool:
    """Whether the answer itself is tested for truth, whatever else is done with it, so that any text means yes."""
    try:
        return any(use.kind is Kind.TRUTH for use in _without_guards(_uses_in(frame)))
    except Exception:
        logger.debug("The use of an answer in %s could not be read.", frame.f_code.co_qualname, exc_info=True)
        return False


def accepts(schema: Schema, value: object) -> bool:
    """Whether a value fits a schema from `answer_schema`. True is not 1."""
    if "enum" in schema:
        return any(type(value) is type(choice) and value == choice for choice in schema["enum"])
    if schema.get("type") == "boolean":
        return isinstance(value, bool)
    if schema.get("type") == "object":
        properties = schema["properties"]
        if not isinstance(value, dict) or not all(key in value for key in schema["required"]):
            return False
        return all(key in properties and accepts(properties[key], item) for key, item in value.items())
    return schema.get("x-any") is True


def _uses_in(frame: FrameType) -> list[Use]:
    site = find_call(frame)
    return uses_of(Value(site, site.call)) if site and site.called_code() else []


def _without_guards(uses: Sequence[Use]) -> list[Use]:
    """The uses, less checks for None and the first half of tests such as `answer and answer["approved"]`."""
    closer_looks = [use for use in uses if use.kind in _BY_KEY or _names_a_choice(use)]

    def is_guard(truth: Use) -> bool:
        test = whole_test(truth)
        return any(test in use.value.site.source.ancestors(use.node) for use in closer_looks)

    return [use for use in uses if use.kind is not Kind.NONE_CHECK and not (use.kind is Kind.TRUTH and is_guard(use))]


def _names_a_choice(use: Use) -> bool:
    return any(not isinstance(literal, bool) for literal in use.literals)


def _schema(every_use: Sequence[Use]) -> Schema | None:
    uses = _without_guards(every_use)
    kinds = {use.kind for use in uses}
    if not uses:
        return None
    if kinds <= {Kind.TRUTH, Kind.COMPARED} and not any(_names_a_choice(use) for use in uses):
        return None if any(use.value.changes for use in every_use) else {"type": "boolean"}
    if kinds == {Kind.COMPARED}:
        choices = choices_for(uses)
        return {"enum": choices} if choices else None
    # With nothing else to show that it is a dict, `"yes" in answer` is as likely a search in text.
    if kinds <= {*_BY_KEY, Kind.DICT_CHECK} and kinds & _BY_KEY and kinds != {Kind.CONTAINS}:
        return _object_schema([use for use in uses if use.kind in _BY_KEY])
    return None


def _object_schema(reads: Sequence[Use]) -> Schema:
    properties: dict[str, Schema] = {}
    required = []
    for key in dict.fromkeys(read.key for read in reads):
        of_key = {read: _uses_of_item(read) for read in reads if read.key == key}
        uses = sorted((use for found in of_key.values() for use in found), key=order_of)
        properties[key] = _schema(uses) or {"x-any": True}
        proofs = _proofs_of_presence(of_key)
        risks = [risk for read, found in of_key.items() for risk in _raise_if_absent(read, found)]
        if not all(_is_guarded(risk, proofs) for risk in risks):
            required.append(key)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _uses_of_item(read: Use) -> list[Use]:
    return [] if read.kind is Kind.CONTAINS else uses_of(Value(read.value.site, read.node))


def _default_of(read: Use) -> object:
    """What a `get` gives when the key is absent."""
    assert isinstance(read.node, ast.Call)
    return read.value.site.constant(read.node.args[1]) if len(read.node.args) == 2 else None


def _raise_if_absent(read: Use, uses: Sequence[Use]) -> list[Use]:
    """The places that would raise for want of the key: a subscript, or a use of the None that `get` gives."""
    if read.kind is not Kind.GET:
        return [read] if read.kind is Kind.SUBSCRIPT else []
    default = _default_of(read)
    if default is UNKNOWN or default:
        return []
    if default is not None:
        return [use for use in uses if use.kind is Kind.SUBSCRIPT]
    return [use for use in uses if use.kind is Kind.SUBSCRIPT or (_fails_on_none(use) and not use.value.has_default)]


def _fails_on_none(use: Use) -> bool:
    if use.value.changes:
        return use.value.changes[0] != "str"
    return use.kind in _BY_KEY or isinstance(use.value.parent, ast.Attribute | ast.Subscript | ast.BinOp)


def _proofs_of_presence(of_key: dict[Use, list[Use]]) -> dict[ast.AST, bool]:
    """The tests that can show a key to be there, each with the result that shows it."""
    proofs = {}
    for read, uses in of_key.items():
        if read.kind is Kind.CONTAINS:
            proofs[read.node] = not read.is_negated
        elif read.kind is Kind.GET and not _default_of(read):
            for use in uses:
                if use.kind is Kind.TRUTH and "str" not in use.value.changes:
                    proofs[use.node] = True
                elif _default_of(read) is None and not use.value.has_default and not use.value.changes:
                    if use.kind is Kind.NONE_CHECK:
                        proofs[use.node] = use.is_negated
                    elif use.kind is Kind.DICT_CHECK:
                        proofs[use.node] = True
    return proofs


def _proves(test: ast.AST, result: bool, proofs: dict[ast.AST, bool]) -> bool:
    """Whether the key must be there when the test has the given result."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            return _proves(inner, not result, proofs)
        case ast.BoolOp(op=operator, values=operands):
            holds_for_each = result == isinstance(operator, ast.And)
            return (any if holds_for_each else all)(_proves(operand, result, proofs) for operand in operands)
    return proofs.get(test) is result


def _is_guarded(risk: Use, proofs: dict[ast.AST, bool]) -> bool:
    """Whether the place is reached only when the key is there, or its KeyError is caught."""
    site = risk.value.site
    node = risk.node
    for above in site.source.ancestors(node):
        tests = _tests_passed(above, node)
        for earlier in statements_before(site, node):
            if isinstance(earlier, ast.If) and _leaves(earlier.body):
                tests.append((earlier.test, False))
        if any(_proves(test, result, proofs) for test, result in tests):
            return True
        if isinstance(above, ast.Try) and node in above.body and _forgives_missing_key(above):
            return risk.kind is Kind.SUBSCRIPT
        node = above
    return False


def _tests_passed(above: ast.AST, node: ast.AST) -> list[tuple[ast.expr, bool]]:
    """The tests that decide whether a node's child runs, each with the result that lets it."""
    match above:
        case ast.If(test=test, body=body) if node is not test:
            return [(test, node in body)]
        case ast.IfExp(test=test, body=branch) if node is not test:
            return [(test, node is branch)]
        case ast.BoolOp(op=operator, values=operands) if isinstance(node, ast.expr):
            return [(operand, isinstance(operator, ast.And)) for operand in operands[: operands.index(node)]]
    return []


def _leaves(block: Sequence[ast.stmt]) -> bool:
    """Whether the block ends by going elsewhere. Raising does not count: the form must not allow that answer."""
    return isinstance(block[-1], ast.Return | ast.Continue | ast.Break)


def _forgives_missing_key(attempt: ast.Try) -> bool:
    for handler in attempt.handlers[:1]:
        caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
        if any(isinstance(name, ast.Name) and name.id == "KeyError" for name in caught):
            return not any(isinstance(node, ast.Raise) for node in ast.walk(handler))
    return False
