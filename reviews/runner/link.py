"""A runner's way to its worker. Any thread may use it, and none needs the event loop to get a reply."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import count
from typing import Any

from . import wire
from .messages import Reply, Request


class StorageError(Exception):
    """The worker could not do what the checkpointer or the store asked."""


class Link:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._numbers = count()
        self._waiting: dict[int, Future[Any]] = {}

    def send(self, message: object) -> None:
        self._write(wire.pack(message))

    def request(self, session: int, method: str, *arguments: object) -> Future[Any]:
        number = next(self._numbers)
        data = wire.pack(Request(session, number, method, list(arguments)))
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()  # It cannot be called back once it is sent.
        self._waiting[number] = future
        self._write(data)
        return future

    def take(self, reply: Reply) -> None:
        future = self._waiting.pop(reply.request)
        if reply.error:
            future.set_exception(StorageError(reply.error))
        else:
            future.set_result(reply.value)


@dataclass(frozen=True)
class Worker:
    """The worker, as one session sees it. It serves that session's requests in the order in which they were made."""

    link: Link
    session: int

    def request(self, method: str, *arguments: object) -> Future[Any]:
        return self.link.request(self.session, method, *arguments)

    async def ask(self, method: str, *arguments: object) -> Any:
        return await asyncio.wrap_future(self.request(method, *arguments))
