"""Following an answer through a node's source, and listing each thing that is done with it."""

import ast
import logging
import sys
import typing
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from .call_sites import UNKNOWN, CallSite, Function, start_of

_TEXT_METHODS = ("lower", "upper", "casefold", "strip", "lstrip", "rstrip")
_LOG_METHODS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "log")
_READS_EVERY_LOCAL = ("locals", "vars", "eval", "exec")


class Kind(Enum):
    TRUTH = auto()
    COMPARED = auto()
    SUBSCRIPT = auto()
    GET = auto()
    CONTAINS = auto()
    NONE_CHECK = auto()
    DICT_CHECK = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Value:
    """An expression that holds the answer, or the value of one of its keys."""

    site: CallSite
    node: ast.AST
    changes: tuple[str, ...] = ()
    """The text methods, or "str", that it has been through."""
    has_default: bool = False
    """Whether it has been through `or ""` or the like, so that it is not None."""

    @property
    def parent(self) -> ast.AST:
        return self.site.source.parents[self.node]

    def at(self, node: ast.AST) -> "Value":
        return replace(self, node=node)


@dataclass(frozen=True)
class Use:
    kind: Kind
    value: Value
    node: ast.AST
    """The expression or pattern that uses the value."""
    literals: tuple[object, ...] = ()
    key: str = ""
    is_negated: bool = False


def uses_of(value: Value) -> list[Use]:
    """Every use of the value, in source order. Whatever is not understood is a use of the kind OTHER."""
    return sorted(_follow(value), key=order_of)


def order_of(use: Use) -> tuple[int, tuple[int, int]]:
    return use.value.site.depth, start_of(use.node)


def _other(value: Value) -> list[Use]:
    return [Use(Kind.OTHER, value, value.node)]


def _follow(value: Value) -> list[Use]:
    if _is_tested(value):
        return [Use(Kind.TRUTH, value, value.node)]
    if _is_only_logged(value):
        return []
    match parent := value.parent:
        case ast.Expr():
            return []
        case ast.Assign(targets=targets):
            return [use for target in targets for use in _assigned(value, target)]
        case ast.AnnAssign(target=target):
            return _assigned(value, target)
        case ast.NamedExpr(target=target):
            return _assigned(value, target) + _follow(value.at(parent))
        case ast.IfExp():
            return _follow(value.at(parent))
        case ast.Return() | ast.Lambda():
            return _returned(value)
    return _operated_on(value)


def _operated_on(value: Value) -> list[Use]:
    match parent := value.parent:
        case ast.BoolOp(op=ast.Or(), values=[first, last]) if first is value.node and not value.site.constant(last):
            return _follow(replace(value, node=parent, has_default=value.site.constant(last) is not None))
        case ast.Compare(ops=[operator], comparators=[right]):
            return _compared(value, parent, operator, right)
        case ast.Match(cases=cases):
            return [use for case in cases for use in _matched(value, case.pattern)]
        case ast.Subscript(ctx=ast.Load()) if parent.value is value.node:
            return _read_key(Kind.SUBSCRIPT, value, parent, parent.slice)
        case ast.Attribute():
            return _method_called(value, parent)
        case ast.Call(keywords=[]):
            return _passed(value, parent)
    return _other(value)


def _is_tested(value: Value) -> bool:
    match parent := value.parent:
        case ast.If() | ast.While() | ast.Assert() | ast.IfExp() if parent.test is value.node:
            return True
        case ast.UnaryOp(op=ast.Not()):
            return True
        case ast.comprehension(ifs=tests):
            return value.node in tests
        case ast.match_case(guard=guard):
            return guard is value.node
        case ast.Call(func=function, args=[argument]):
            return argument is value.node and value.site.resolve(function) is bool
        case ast.BoolOp(values=operands):
            whole = value.at(parent)
            return _is_tested(whole) or (isinstance(whole.parent, ast.Expr) and value.node is not operands[-1])
    return False


def _is_only_logged(value: Value) -> bool:
    match parent := value.parent:
        case ast.FormattedValue(format_spec=None) | ast.JoinedStr() | ast.Tuple() | ast.Dict() | ast.keyword():
            return _is_only_logged(value.at(parent))
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str())):
            return _is_only_logged(value.at(parent))
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()), attr="format")):
            return _is_only_logged(value.at(parent))
        case ast.Call(func=function) if function is not value.node:
            return _is_log_call(value.site, parent)
    return False


def _is_log_call(site: CallSite, call: ast.Call) -> bool:
    if site.resolve(call.func) is print:
        files = [site.resolve(keyword.value) for keyword in call.keywords if keyword.arg == "file"]
        return all(file is sys.stdout or file is sys.stderr for file in files)
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in _LOG_METHODS:
        return False
    if isinstance(call.func.value, ast.Call):
        return site.resolve(call.func.value.func) is logging.getLogger
    owner = site.resolve(call.func.value)
    if owner is logging or issubclass(type(owner), logging.Logger | logging.LoggerAdapter):
        return True
    return type(owner).__module__.partition(".")[0] in ("structlog", "loguru")


def _assigned(value: Value, target: ast.expr) -> list[Use]:
    source = value.site.source
    scope = source.scope_of(target)
    if not isinstance(target, ast.Name) or not isinstance(scope, Function):
        return _other(value)
    names = [node for node in ast.walk(scope) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    reads = [name for name in names if name.id == target.id]
    bindings = [node for node in source.bindings(target.id, within=scope) if not _only_declares(value.at(node))]
    uses = _other(value) if any(name.id in _READS_EVERY_LOCAL for name in names) else []
    if len(bindings) > 1 and not _is_retry_loop(value.site, bindings, target.id):
        # Never certain, but the reads up to the next binding still show whether it is tested for truth.
        uses += _other(value)
        later = [start_of(node) for node in bindings if start_of(node) > start_of(target)]
        reads = [read for read in reads if start_of(read) > start_of(value.node)]
        reads = [read for read in reads if not later or start_of(read) < later[0]]
    for read in reads:
        uses += _follow(value.at(read)) if source.scope_of(read) is scope else _other(value)
    return uses


def _only_declares(name: Value) -> bool:
    return isinstance(name.parent, ast.AnnAssign) and name.parent.value is None


def _is_retry_loop(site: CallSite, bindings: list[ast.AST], name: str) -> bool:
    """Whether the name is given an answer, then at once tested by a `while` whose last statement asks again.

    Only then is it certain that both answers reach every use.
    """
    statements = [site.source.parents[binding] for binding in bindings]
    match statements:
        case [ast.Assign() | ast.AnnAssign() as first, ast.Assign() as again] if first.value:
            loop = site.source.parents[again]
            if not isinstance(loop, ast.While) or loop.body[-1] is not again:
                return False
            is_tested = any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(loop.test))
            is_next = statements_before(site, loop)[-1:] == [first]
            asked = _without_arguments(site, first.value)
            return is_tested and is_next and asked is not None and asked == _without_arguments(site, again.value)
    return False


def _without_arguments(site: CallSite, node: ast.expr) -> str | None:
    """An expression such as `interrupt(…).lower()` without its question, if it calls what the site calls."""
    match node:
        case ast.Call(func=function) if ast.dump(function) == ast.dump(site.call.func):
            return "asked"
        case ast.Await(value=inner):
            return _without_arguments(site, inner)
        case ast.Call(func=ast.Attribute(value=inner, attr=method), args=[]) if method in _TEXT_METHODS:
            asked = _without_arguments(site, inner)
            return asked and f"{asked}.{method}"
    return None


def statements_before(site: CallSite, node: ast.AST) -> list[ast.AST]:
    """The statements that come before a statement in its own block."""
    for _, block in ast.iter_fields(site.source.parents[node]):
        if isinstance(node, ast.stmt) and isinstance(block, list) and node in block:
            return block[: block.index(node)]
    return []


def _returned(value: Value) -> list[Use]:
    caller = value.site.caller()
    if caller is None:
        return _other(value)
    site, node = caller
    return _follow(replace(value, site=site, node=node))


def _compared(value: Value, test: ast.Compare, operator: ast.cmpop, right: ast.expr) -> list[Use]:
    site = value.site
    is_negated = isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn)
    if isinstance(operator, ast.In | ast.NotIn):
        if right is value.node:
            return [replace(use, is_negated=is_negated) for use in _read_key(Kind.CONTAINS, value, test, test.left)]
        if isinstance(right, ast.Tuple | ast.List | ast.Set):
            members: object = tuple(site.constant(member) for member in right.elts)
        else:
            members = site.constant(right)
        return _with_literals(value, test, members, is_negated) if isinstance(members, tuple) else _other(value)
    literal = site.constant(test.left if right is value.node else right)
    # An answer is never the very same object as a text or a number in the source.
    is_singleton = literal is None or isinstance(literal, bool)
    if isinstance(operator, ast.Eq | ast.NotEq) or (isinstance(operator, ast.Is | ast.IsNot) and is_singleton):
        return _with_literals(value, test, (literal,), is_negated)
    return _other(value)


def _with_literals(value: Value, node: ast.AST, literals: tuple[object, ...], is_negated: bool = False) -> list[Use]:
    given = tuple(literal for literal in literals if literal is not None)
    if not all(isinstance(literal, str | int) for literal in given):
        return _other(value)
    return [Use(Kind.COMPARED if given else Kind.NONE_CHECK, value, node, literals=given, is_negated=is_negated)]


def _matched(value: Value, pattern: ast.pattern) -> list[Use]:
    if isinstance(pattern, ast.MatchAs) and pattern.name is None:
        return []
    return _with_literals(value, pattern, tuple(_literals_in(value.site, pattern)))


def _literals_in(site: CallSite, pattern: ast.pattern) -> Iterator[object]:
    match pattern:
        case ast.MatchValue(value=expression):
            yield site.constant(expression)
        case ast.MatchSingleton(value=singleton):
            yield singleton
        case ast.MatchOr(patterns=alternatives):
            for alternative in alternatives:
                yield from _literals_in(site, alternative)
        case _:
            yield UNKNOWN


def _read_key(kind: Kind, value: Value, node: ast.AST, key: ast.expr) -> list[Use]:
    name = value.site.constant(key)
    return [Use(kind, value, node, key=name)] if isinstance(name, str) and not value.changes else _other(value)


def _method_called(value: Value, method: ast.Attribute) -> list[Use]:
    call = value.site.source.parents[method]
    if not isinstance(call, ast.Call) or call.func is not method or call.keywords:
        return _other(value)
    if method.attr == "get" and len(call.args) in (1, 2):
        return _read_key(Kind.GET, value, call, call.args[0])
    if method.attr in _TEXT_METHODS and not call.args:
        uses = _follow(replace(value, node=call, changes=(*value.changes, method.attr)))
        # Even if the result is only logged, the method would raise on an answer that is not text.
        return uses if uses or value.changes else _other(value)
    return _other(value)


def _passed(value: Value, call: ast.Call) -> list[Use]:
    function = value.site.resolve(call.func)
    match call.args:
        case [_, argument] if function is typing.cast and argument is value.node:
            return _follow(value.at(call))
        case [argument] if function is str and argument is value.node:
            return _follow(replace(value, node=call, changes=(*value.changes, "str")))
        case [argument, kind] if function is isinstance and argument is value.node and not value.changes:
            if value.site.resolve(kind) is dict:
                return [Use(Kind.DICT_CHECK, value, call)]
    return _other(value)
