"""A load of payments and invoices, under which processes are killed, messages go astray and tools time out."""

import random
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from ...stack import eventually
from ..client import Client
from ..faults import Fault, Kind
from ..scripts.invoices import Invoices
from ..scripts.payments import CUSTOMERS, Payment
from ..shared_files import Orders
from ..timing import is_struck
from .killing import PARTS, kill, processes_of

_ODDS: dict[str, float] = {
    Kind.DROPPED: 0.15,
    Kind.DUPLICATED: 0.4,
    Kind.BEFORE_BOOKING: 0.2,
    Kind.AFTER_BOOKING: 0.35,
    Kind.READBACK: 0.35,
    Kind.BEFORE_ACTING: 0.2,
    Kind.AFTER_ACTING: 0.2,
}


def run_load(client: Client, *, seed: int, customers: int, kills: int, faults: int, seconds: float) -> None:
    """Keep paying until each part is killed `kills` times and `faults` have fired in all, or `seconds` have passed."""
    files = client.site.files
    is_over = threading.Event()
    give_up_at = time.monotonic() + seconds

    def keep_paying(customer: str) -> None:
        rng = random.Random(f"{seed} {customer}")
        while not is_over.wait(rng.uniform(0, 2)):
            client.run(Payment.at_random(customer, rng, client.site.database.is_booked))

    def keep_invoicing(number: int) -> None:
        rng = random.Random(f"{seed} invoices {number}")
        while not is_over.wait(rng.uniform(0, 2)):
            client.run(Invoices.at_random(rng))

    def is_enough() -> bool:
        fired = files.faults()
        return len(fired) >= faults and {fault.kind for fault in fired} >= _ODDS.keys()

    rng = random.Random(seed)
    invoicers = (customers + 1) // 2
    # One at a time, and last of all together.
    victims = [*([part] for _ in range(kills - 1) for part in rng.sample(PARTS, len(PARTS))), list(PARTS)]
    with ThreadPoolExecutor(customers + invoicers) as pool, files.with_orders(Orders(seed, _ODDS)):
        paying = [pool.submit(keep_paying, customer) for customer in CUSTOMERS[-customers:]]
        paying += [pool.submit(keep_invoicing, number) for number in range(invoicers)]
        try:
            while (victims or not is_enough()) and time.monotonic() < give_up_at:
                time.sleep(rng.uniform(0.5, 2))
                if victims:
                    _kill_during_a_decision(victims.pop(0), client, rng)
        finally:
            is_over.set()
    for customer in paying:
        customer.result()


def _kill_during_a_decision(parts: Sequence[Kind], client: Client, rng: random.Random) -> None:
    """Kill the parts while a decision is being stored or delivered. An idle stack would prove little."""
    latest = 0.06 if Kind.WEB in parts else 0.3
    client.deciding.clear()
    client.deciding.wait(15)
    time.sleep(rng.uniform(0, latest))
    doomed = [_choose(part, client, rng, is_alone=len(parts) == 1) for part in parts]
    with ThreadPoolExecutor(len(parts)) as pool:
        for fault in list(pool.map(lambda part, processes: kill(part, processes, client.site), parts, doomed)):
            _await_recovery(fault, client)


def _choose(part: Kind, client: Client, rng: random.Random, *, is_alone: bool) -> list[psutil.Process]:
    """Choose which of a part's processes to kill."""
    processes = eventually(lambda: processes_of(part, client.site))
    if part is Kind.WORKER and is_alone:  # The busier one, whose threads the other must take over.
        holders = client.site.database.lease_holders()
        return [max(processes, key=lambda worker: holders.count(worker.pid))]
    if part is Kind.POSTGRES and rng.random() < 0.5:  # Only its first process, and the rest find out later.
        return processes[:1]
    return processes


def _await_recovery(fault: Fault, client: Client) -> None:
    """Wait for the work that a kill struck, so that the next kill does not spoil this one's timing.

    Work that has since lost a message is not waited for.
    """
    struck = [(each, work) for each in client.record.jobs for work in each.work if is_struck(work, fault)]
    while time.time() < fault.at + client.timeout:
        delayed = {
            each.thread for each in client.site.files.faults() if each.kind is Kind.DROPPED and each.at > fault.at
        }
        if all(work.done_at or job.thread in delayed for job, work in struck):
            return
        time.sleep(0.25)
