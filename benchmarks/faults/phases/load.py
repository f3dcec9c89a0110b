"""A load of payments and invoices, under which processes are killed, messages go astray and tools time out."""

import random
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from .clerk import Clerk
from .faults import Fault, Kind
from .invoices import Invoices
from .killing import PARTS, kill
from .payments import CUSTOMERS, Payment
from .switchboard import Orders
from .timing import is_struck

_ODDS: dict[str, float] = {
    Kind.DROPPED: 0.15,
    Kind.DUPLICATED: 0.4,
    Kind.BEFORE_BOOKING: 0.2,
    Kind.AFTER_BOOKING: 0.35,
    Kind.READBACK: 0.35,
    Kind.BEFORE_ACTING: 0.2,
    Kind.AFTER_ACTING: 0.2,
}


def storm(clerk: Clerk, *, seed: int, customers: int, kills: int, faults: int, seconds: float) -> None:
    """Until each part has been killed `kills` times and the run has had `faults` in all, or `seconds` have passed."""
    board, calm, give_up_at = clerk.site.board, threading.Event(), time.monotonic() + seconds

    def keep_paying(customer: str) -> None:
        dice = random.Random(f"{seed} {customer}")
        while not calm.wait(dice.uniform(0, 2)):
            clerk.run(Payment.at_random(customer, dice, clerk.site.database.is_booked))

    def keep_invoicing(number: int) -> None:
        dice = random.Random(f"{seed} invoices {number}")
        while not calm.wait(dice.uniform(0, 2)):
            clerk.run(Invoices.at_random(dice))

    def is_enough() -> bool:
        fired = board.faults()
        return len(fired) >= faults and {fault.kind for fault in fired} >= _ODDS.keys()

    dice = random.Random(seed)
    invoicers = (customers + 1) // 2
    # One at a time, and last of all together.
    victims = [*([part] for _ in range(kills - 1) for part in dice.sample(PARTS, len(PARTS))), list(PARTS)]
    with ThreadPoolExecutor(customers + invoicers) as pool, board.ordering(Orders(seed, _ODDS)):
        paying = [pool.submit(keep_paying, customer) for customer in CUSTOMERS[-customers:]]
        paying += [pool.submit(keep_invoicing, number) for number in range(invoicers)]
        try:
            while (victims or not is_enough()) and time.monotonic() < give_up_at:
                time.sleep(dice.uniform(0.5, 2))
                if victims:
                    _strike(victims.pop(0), clerk, dice)
        finally:
            calm.set()
    for customer in paying:
        customer.result()


def _strike(parts: Sequence[Kind], clerk: Clerk, dice: random.Random) -> None:
    """Just after a decision is sent, while it is being stored or delivered. An idle stack would prove little."""
    latest, spares = 0.06 if Kind.WEB in parts else 0.3, dice.random() < 0.5
    clerk.deciding.clear()
    clerk.deciding.wait(15)
    time.sleep(dice.uniform(0, latest))
    with ThreadPoolExecutor(len(parts)) as pool:
        for fault in list(pool.map(lambda part: kill(part, clerk.site, spare_sessions=spares), parts)):
            _await_recovery(fault, clerk)


def _await_recovery(fault: Fault, clerk: Clerk) -> None:
    """So that the next kill does not spoil this one's timing. Work that has since lost a message is not waited for."""
    struck = [(each, work) for each in clerk.record.errands for work in each.work if is_struck(work, fault)]
    while time.time() < fault.at + clerk.patience:
        delayed = {
            each.thread for each in clerk.site.board.faults() if each.kind is Kind.DROPPED and each.at > fault.at
        }
        if all(work.done_at or errand.thread in delayed for errand, work in struck):
            return
        time.sleep(0.25)
