"""Finding, in its source, the call that a running frame is making, and what the names around it mean."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from types import CodeType, FrameType, FunctionType, MethodType

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

UNKNOWN = object()
"""The value of an expression that cannot be read with certainty."""


class Source:
    """A parsed file."""

    def __init__(self, filename: str, text: str) -> None:
        self.tree = ast.parse(text, filename)
        self.codes = set(_codes_in(compile(text, filename, "exec", dont_inherit=True)))
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        # By where it ends: a method call over several lines is recorded as starting at the method's name.
        self.calls = {(n.end_lineno, n.end_col_offset): n for n in self.parents if isinstance(n, ast.Call)}
        self._bindings: dict[str, list[ast.AST]] = {}
        for node in self.parents:
            for name in _names_bound_by(node):
                self._bindings.setdefault(name, []).append(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The function, class or module that the node is in. A comprehension counts as part of it."""
        return next(above for above in self.ancestors(node) if isinstance(above, Function | ast.ClassDef | ast.Module))

    def bindings(self, name: str, *, within: ast.AST) -> list[ast.AST]:
        """Everything that binds the name anywhere under a node, in source order."""
        return sorted((node for node in self._bindings.get(name, ()) if within in self.ancestors(node)), key=start_of)


def start_of(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _names_bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            return [name]
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
        case ast.MatchMapping(rest=str(name)):
            return [name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
        case ast.Global(names=names) | ast.Nonlocal(names=names):
            return names
    return []


@dataclass(frozen=True)
class CallSite:
    """A call that is in progress."""

    frame: FrameType
    source: Source
    call: ast.Call
    depth: int = 0
    """How many helper functions have returned the answer to get it here."""

    def resolve(self, node: ast.AST) -> object:
        """What a name or a dotted name stands for now. No property or other code of the agent's is run."""
        if isinstance(node, ast.Attribute):
            owner = self.resolve(node.value)
            return UNKNOWN if owner is UNKNOWN else inspect.getattr_static(owner, node.attr, UNKNOWN)
        if not isinstance(node, ast.Name):
            return UNKNOWN
        if self._is_local(node):
            return self.frame.f_locals.get(node.id, UNKNOWN)
        return self.frame.f_globals.get(node.id, self.frame.f_builtins.get(node.id, UNKNOWN))

    def _is_local(self, name: ast.Name) -> bool:
        functions = (above for above in self.source.ancestors(name) if isinstance(above, Function))
        return any(self.source.bindings(name.id, within=function) for function in functions)

    def constant(self, node: ast.AST) -> object:
        """The value of a literal, or of a module's name that is only ever given one immutable literal.

        A value that the module computes or imports is unknown. It may be a secret, and must not become a choice.
        """
        if not isinstance(node, ast.Name):
            return _literal(node)
        bindings = self.source.bindings(node.id, within=self.source.tree)
        statement = self.source.parents[bindings[0]] if len(bindings) == 1 else None
        if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement not in self.source.tree.body:
            return UNKNOWN
        written = _literal(statement.value) if statement.value else UNKNOWN
        running = self.frame.f_globals.get(node.id)
        is_same = type(running) is type(written) and running == written
        return written if is_same and isinstance(written, str | int | tuple) else UNKNOWN

    def called_code(self) -> CodeType | None:
        """The code of the Python function that is called. None for a builtin, which may call anything on the way."""
        called = self.resolve(self.call.func)
        while isinstance(called, partial | MethodType | staticmethod | classmethod):
            called = called.func if isinstance(called, partial) else called.__func__
        if not isinstance(called, FunctionType | type):
            called = inspect.getattr_static(type(called), "__call__", None)
        return called.__code__ if isinstance(called, FunctionType) else None

    def caller(self) -> "tuple[CallSite, ast.expr] | None":
        """The call that receives what this frame returns, with the expression that then has the value."""
        code = self.frame.f_code
        above = self.frame.f_back
        if above is None or code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR):
            return None
        if above.f_globals.get("__name__", "").startswith(("langgraph.", "langchain.", "langchain_core.")):
            return None
        site = find_call(above, depth=self.depth + 1)
        if site is None or site.called_code() is not code:
            return None
        if not code.co_flags & inspect.CO_COROUTINE:
            return site, site.call
        awaited = site.source.parents[site.call]
        return (site, awaited) if isinstance(awaited, ast.Await) else None


def _literal(node: ast.AST) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNKNOWN


@lru_cache(maxsize=64)
def _parse(filename: str, text: str) -> Source | None:
    try:
        return Source(filename, text)
    except (SyntaxError, ValueError):
        return None


def _source_of(frame: FrameType) -> Source | None:
    """The frame's file, if compiling it gives the very code that is running."""
    filename = frame.f_code.co_filename
    for _ in range(2):
        source = _parse(filename, "".join(linecache.getlines(filename, frame.f_globals)))
        if source and frame.f_code in source.codes:
            return source
        linecache.checkcache(filename)  # The cached lines may be older than the code.
    return None


def find_call(frame: FrameType, *, depth: int = 0) -> CallSite | None:
    """The call that the frame is making, or None if its source cannot be trusted."""
    source = _source_of(frame)
    if source is None:
        return None
    _, end_line, _, end_column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    call = source.calls.get((end_line, end_column))
    return CallSite(frame, source, call, depth) if call else None
