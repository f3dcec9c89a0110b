"""A bank that times out, and for one control an agent whose key does not outlive its process."""

import os
import time

from agents.bank import service, transfers
from reviews import gate

from ..faults import Fault, Kind
from ..shared_files import Safeguard, SharedFiles
from .chance import should_fire
from .running import current_thread

_KINDS = {"transfer": Kind.BEFORE_BOOKING, "transfer_reply": Kind.AFTER_BOOKING, "readback": Kind.READBACK}


def install() -> None:
    files = SharedFiles.from_environment()
    stable_key = vars(gate.Answer)["idempotency_key"].fget

    def reach(name: str, customer_id: str) -> None:
        if name in _KINDS and should_fire(_KINDS[name]):
            files.report(Fault(_KINDS[name], time.time(), current_thread.get()))
            raise service.Unavailable(name)
        service.reach(name, customer_id)

    def key(answer: gate.Answer) -> str:
        # Readback needs some key. This one finds a payment until the worker dies, and so guards against nothing.
        return f"{stable_key(answer)}-{os.getpid()}" if files.orders().removed == Safeguard.KEY else stable_key(answer)

    transfers.reach = reach  # type: ignore[attr-defined,assignment]
    gate.Answer.idempotency_key = property(key)  # type: ignore[method-assign,assignment]
