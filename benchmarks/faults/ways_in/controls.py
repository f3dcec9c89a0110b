"""Showing that the checks can fail: for each of the four failures, one case with its guard taken out."""

import time

import psycopg

from ...stack import eventually
from ..phases.killing import kill_all
from ..shared_files import Orders
from ..tally import Stage
from ..verdicts import Control
from . import checks
from .books import read_books
from .kinds import Guard, Kind, Way
from .office import Office
from .outages import family_of
from .record import Case, Invoice


def run_controls(office: Office) -> list[Control]:
    stack = office.site.stack
    stack.stop()
    stack.arguments = (*stack.arguments, "--config", office.site.folder / "unguarded/langgraph.json")
    stack.start()
    return [
        _without(Guard.RECORD, checks.TWICE, Invoice("approve", times_out=Stage.ACTED), office),
        _without(Guard.MUST_ASK, checks.REFUSED, Invoice("reject", change=Kind.STOPPED_ASKING), office),
        _without(Guard.COMPARISON, checks.ALTERED, Invoice("approve", change=Kind.REPRICED), office),
        _without(Guard.DURABILITY, checks.LOST, Invoice("reject"), office),
    ]


def _without(guard: Guard, invariant: str, invoice: Invoice, office: Office) -> Control:
    site = office.site
    with site.files.with_orders(Orders(removed=guard)):
        if guard is Guard.DURABILITY:
            _decide_and_crash(invoice, office)
        else:
            office.start(Case(Way.HOSTED, "unguarded", [invoice]))
        office.come_to_rest()
    breaches = checks.check(office.record, read_books(site))[invariant]
    return Control(guard, invariant, [each for each in breaches if invoice.reference in each])


def _decide_and_crash(invoice: Invoice, office: Office) -> None:
    """Kill PostgreSQL as soon as a decision is acknowledged, while its commits are not being written."""
    site = office.site
    with office.reviews_held():
        office.start(Case(Way.HOSTED, "inbox", [invoice]))
        eventually(lambda: site.database.rows("SELECT 1 FROM reviews_review WHERE status = 'open'"))
        with psycopg.connect(site.database.address, autocommit=True, options="") as database:
            database.execute("ALTER SYSTEM SET synchronous_commit = off")
            database.execute("ALTER SYSTEM SET wal_writer_delay = '10s'")
            database.execute("SELECT pg_reload_conf()")
        time.sleep(1)
    eventually(lambda: office.record.decisions[-1].reference == invoice.reference, every=0.01)
    kill_all(family_of(site.stack.postgres()))
