"""Messages as bytes on a pipe. Only the classes listed here can be built, so a runner can run nothing in its worker."""

import dataclasses
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from queue import SimpleQueue
from socket import socket
from typing import Any, BinaryIO

import ormsgpack
from pydantic import BaseModel

from ..domain import threads
from ..domain.agent_settings import AgentSettings
from ..domain.reasking import Shown
from ..domain.steps import Gated, RunTerms, UnfinishedStep
from ..domain.values import StandIn
from . import messages
from .sources import GraphSource, Storage

_LENGTH_BYTES = 4
_OPTIONS = (
    ormsgpack.OPT_PASSTHROUGH_BIG_INT
    | ormsgpack.OPT_PASSTHROUGH_DATACLASS
    | ormsgpack.OPT_PASSTHROUGH_DATETIME
    | ormsgpack.OPT_PASSTHROUGH_TUPLE
)
_CLASSES: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        *(found for found in vars(messages).values() if isinstance(found, type) and dataclasses.is_dataclass(found)),
        *(threads.Checkpoint, threads.Edge, threads.Interrupt, threads.Proceed, threads.Resume, threads.ThreadState),
        *(AgentSettings, Gated, GraphSource, RunTerms, Shown, StandIn, Storage, UnfinishedStep),
    )
}
_BUILT_INS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": frozenset,
    "datetime": datetime.fromisoformat,
    "path": Path,
    "int": int,
}


def pack(message: object) -> bytes:
    return ormsgpack.packb(message, default=_tagged, option=_OPTIONS)


def unpack(data: bytes) -> Any:
    return ormsgpack.unpackb(data, ext_hook=_untagged)


def _tagged(value: Any) -> ormsgpack.Ext:
    return ormsgpack.Ext(0, pack(list(_name_and_contents(value))))


def _name_and_contents(value: Any) -> tuple[str, object]:
    if isinstance(value, tuple):
        return "tuple", list(value)
    if isinstance(value, set | frozenset):
        return "set", list(value)
    if isinstance(value, datetime):
        return "datetime", value.isoformat()
    if isinstance(value, Path):
        return "path", str(value)
    if isinstance(value, int):
        return "int", str(value)
    name = type(value).__name__
    if _CLASSES.get(name) is not type(value):
        raise TypeError(f"A {name} cannot be sent between a runner and its worker.")
    if isinstance(value, BaseModel):
        return name, value.model_dump(mode="json", exclude_defaults=True)
    return name, {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}


def _untagged(code: int, data: bytes) -> Any:
    name, contents = unpack(data)
    return _BUILT_INS[name](contents) if name in _BUILT_INS else _CLASSES[name](**contents)


def read_all(stream: BinaryIO) -> Iterator[bytes]:
    """Yield each message's bytes, until the other side has gone."""
    try:
        while length := int.from_bytes(stream.read(_LENGTH_BYTES)):
            data = stream.read(length)
            if len(data) < length:
                return
            yield data
    except ConnectionError:
        return


def write_all(outbox: SimpleQueue[bytes], pipe: socket) -> None:
    """Send what is put in the outbox, until that is empty bytes. It has a thread of its own, so no sender waits."""
    try:
        while data := outbox.get():
            pipe.sendall(len(data).to_bytes(_LENGTH_BYTES) + data)
    except OSError:
        return
