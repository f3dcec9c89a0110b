"""A graph's node cache, less whatever would let a node skip its review."""

from collections.abc import Mapping, Sequence
from typing import Any

from langgraph._internal._constants import RESUME
from langgraph.cache.base import BaseCache, FullKey, Namespace

from .run import Guard


class GuardedCache(BaseCache[Any]):
    """A node cache that never serves a step which takes an answer, even one that others put in a shared cache."""

    def __init__(self, cache: BaseCache[Any], guard: Guard) -> None:
        super().__init__()
        self._cache = cache
        self._guard = guard

    def _usable(self, found: dict[FullKey, Any]) -> dict[FullKey, Any]:
        if self._guard.paused.waiting.keys() - self._guard.reached:
            return {}  # A hit would skip a node that has yet to ask again.
        return {key: writes for key, writes in found.items() if all(channel != RESUME for channel, _ in writes)}

    def get(self, keys: Sequence[FullKey]) -> dict[FullKey, Any]:
        return self._usable(self._cache.get(keys))

    async def aget(self, keys: Sequence[FullKey]) -> dict[FullKey, Any]:
        return self._usable(await self._cache.aget(keys))

    def set(self, pairs: Mapping[FullKey, tuple[Any, int | None]]) -> None:
        self._cache.set(pairs)

    async def aset(self, pairs: Mapping[FullKey, tuple[Any, int | None]]) -> None:
        await self._cache.aset(pairs)

    def clear(self, namespaces: Sequence[Namespace] | None = None) -> None:
        self._cache.clear(namespaces)

    async def aclear(self, namespaces: Sequence[Namespace] | None = None) -> None:
        await self._cache.aclear(namespaces)
