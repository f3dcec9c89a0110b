"""A runner's long-term store. The worker keeps the items; embedding them is the project's own code, so is done here."""

import asyncio
import hashlib
import inspect
import json
import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from contextvars import Context
from typing import Any

from langchain_core.embeddings import Embeddings
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    ensure_embeddings,
    get_text_at_path,
)

from ...domain.errors import describe_error
from ...domain.values import JsonObject
from ..link import Worker
from ..loop import is_running_here
from ..sources import GraphSource
from .loading import BrokenGraph, import_target

_indexes: dict[str, "_Index"] = {}
_own_stores: dict[str, asyncio.Task[BaseStore]] = {}
_kept_open = AsyncExitStack()


async def open_store(source: GraphSource, worker: Worker) -> BaseStore:
    """The store for one session. Raises BrokenGraph if what `langgraph.json` says of it cannot be loaded."""
    storage = source.storage
    try:
        if storage.store_path:
            return await _own_store(source)
        index = await _index_for(source, storage.store_index) if storage.store_index else None
    except BrokenGraph:
        raise
    except Exception as error:
        raise BrokenGraph(source, f"its “store” in langgraph.json raised {describe_error(error)}") from error
    return WorkersStore(worker, index, storage.store_ttl)


async def _own_store(source: GraphSource) -> BaseStore:
    """Open the project's own store once, in a task that belongs to no session."""
    path = source.storage.store_path
    opening = _own_stores.get(path)
    if opening is None or (opening.done() and opening.exception()):
        opening = Context().run(asyncio.create_task, _open_own_store(source))
        _own_stores[path] = opening
    return await asyncio.shield(opening)


async def _open_own_store(source: GraphSource) -> BaseStore:
    made: Any = getattr(*await asyncio.to_thread(import_target, source, source.storage.store_path))
    if not isinstance(made, BaseStore):
        made = made()
    if inspect.isawaitable(made):
        made = await made
    if isinstance(made, AbstractAsyncContextManager):
        made = await _kept_open.enter_async_context(made)
    elif isinstance(made, AbstractContextManager):
        made = _kept_open.enter_context(made)
    if not isinstance(made, BaseStore):
        raise TypeError(f"{source.storage.store_path} gives a {type(made).__name__}, not a store")
    return made


async def _index_for(source: GraphSource, settings: JsonObject) -> "_Index":
    name = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
    if name not in _indexes:
        embeddings = await asyncio.to_thread(_load_embeddings, source, settings["embed"])
        _indexes[name] = _Index(name, embeddings, settings, asyncio.get_running_loop())
    return _indexes[name]


def _load_embeddings(source: GraphSource, embed: str) -> Embeddings:
    """Load `./file.py:name`, or a provider's model such as `openai:text-embedding-3-small`."""
    is_file = embed.rpartition(":")[0].endswith(".py")
    return ensure_embeddings(getattr(*import_target(source, embed)) if is_file else embed)


class _Index:
    def __init__(
        self, name: str, embeddings: Embeddings, settings: JsonObject, loop: asyncio.AbstractEventLoop
    ) -> None:
        self.name = name
        """It changes with the settings, so that vectors made under others are made again."""
        self._embeddings = embeddings
        self._dims = settings["dims"]
        self._fields = settings.get("fields") or ["$"]
        self._loop = loop

    def of_item(self, value: JsonObject, fields: Sequence[str] | None) -> list[float]:
        """An item's vectors, end to end. With no `fields`, those of the settings are embedded."""
        texts = [
            text for path in (self._fields if fields is None else fields) for text in get_text_at_path(value, path)
        ]
        vectors = self._embed("embed_documents", texts) if texts else []
        return [number for vector in vectors for number in self._unit(vector)]

    def of_query(self, query: str) -> list[float]:
        return self._unit(self._embed("embed_query", query))

    def _embed(self, method: str, given: object) -> Any:
        if is_running_here(self._loop):
            return getattr(self._embeddings, method)(given)
        # The async method works for both kinds of function, and an async client belongs to this loop.
        return asyncio.run_coroutine_threadsafe(getattr(self._embeddings, f"a{method}")(given), self._loop).result()

    def _unit(self, vector: Sequence[float]) -> list[float]:
        if len(vector) != self._dims:
            raise ValueError(f"“store.index.dims” is {self._dims}, but its “embed” gave {len(vector)} numbers.")
        length = math.hypot(*vector) or 1.0
        return [float(number) / length for number in vector]


class WorkersStore(BaseStore):
    supports_ttl = True

    def __init__(self, worker: Worker, index: _Index | None, ttl: Any) -> None:
        self._worker = worker
        self._index = index
        self.ttl_config = ttl

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._do(op) for op in ops]

    def _ask(self, method: str, *arguments: object) -> Any:
        return self._worker.request(method, *arguments).result()

    def _do(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            found = self._ask("get_item", op.namespace, op.key, op.refresh_ttl)
            return found and Item(**found)
        if isinstance(op, SearchOp):
            return [SearchItem(**found) for found in self._search(op)]
        if isinstance(op, ListNamespacesOp):
            conditions = [[each.match_type, tuple(each.path)] for each in op.match_conditions or ()]
            return list(self._ask("list_namespaces", conditions, op.max_depth, op.limit, op.offset))
        self._put(op)
        return None

    def _put(self, op: PutOp) -> None:
        value = None if op.value is None else json.loads(json.dumps(dict(op.value)))
        fields = [] if op.index is False else op.index
        embedding = None
        if self._index and value is not None:
            embedding = [self._index.name, fields, self._index.of_item(value, fields)]
        self._ask("put_item", op.namespace, op.key, value, op.ttl, embedding)

    def _search(self, op: SearchOp) -> Any:
        query = None
        if self._index and op.query:
            self._embed_the_rest(self._index, op.namespace_prefix)
            query = self._index.of_query(op.query)
        return self._ask("search_items", op.namespace_prefix, op.filter, query, op.limit, op.offset, op.refresh_ttl)

    def _embed_the_rest(self, index: _Index, prefix: tuple[str, ...]) -> None:
        """Embed the items that were stored with no index, or with another. A search would never find them."""
        while items := self._ask("items_to_embed", prefix, index.name):
            for namespace, key, value, digest, fields in items:
                self._ask("put_embedding", namespace, key, digest, [index.name, fields, index.of_item(value, fields)])
