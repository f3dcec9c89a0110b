"""A bank that times out, and for one control an agent whose key does not outlive its process."""

import os
import time

from agents.bank import service, transfers
from reviews import gate

from ..faults import Fault, Kind
from ..switchboard import Safeguard, Switchboard
from .dice import comes_up
from .locks import current_thread

_KINDS = {"transfer": Kind.BEFORE_BOOKING, "transfer_reply": Kind.AFTER_BOOKING, "readback": Kind.READBACK}


def install() -> None:
    board, stable_key = Switchboard.inherited(), vars(gate.Answer)["idempotency_key"].fget

    def reach(name: str, customer_id: str) -> None:
        if name in _KINDS and comes_up(_KINDS[name]):
            board.report(Fault(_KINDS[name], time.time(), current_thread.get()))
            raise service.Unavailable(name)
        service.reach(name, customer_id)

    def key(answer: gate.Answer) -> str:
        # Readback needs some key. This one finds a payment until the worker dies, and so guards against nothing.
        return f"{stable_key(answer)}-{os.getpid()}" if board.orders().removed == Safeguard.KEY else stable_key(answer)

    transfers.reach = reach  # type: ignore[attr-defined,assignment]
    gate.Answer.idempotency_key = property(key)  # type: ignore[method-assign,assignment]
