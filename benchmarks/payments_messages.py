"""Run each message of a CSV file through the payments agent, and check that nothing crashes and no money moves.

    python benchmarks/payments_messages.py messages.csv

Each row's `text` starts a thread through Merehaven's own operations, on a new PostgreSQL that is removed afterwards.
No review is decided. Lastly one transfer is asked for and approved, to show that a payment would have been seen.
"""

import argparse
import csv
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

CUSTOMER = "CUS-0000001"


def read_messages(path: Path, column: str) -> list[str]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            return [row[column] for row in csv.DictReader(file)]
    except (OSError, UnicodeError) as error:
        sys.exit(f"{path} cannot be read: {error}")
    except KeyError:
        sys.exit(f"{path} has no column “{column}”. Name one with --column.")


def measure(messages: Sequence[str]) -> bool:
    """Imports wait until Django has been pointed at the scratch home."""
    from django.utils import timezone

    from agents import demo
    from agents.bank.models import Posting, Transfer
    from agents.scenarios import request_for
    from reviews.accounts.demo import make_demo_accounts
    from reviews.connections.register import register_hosted
    from reviews.core.lookups import find_agent
    from reviews.domain.decisions import Submission
    from reviews.domain.errors import Invalid
    from reviews.domain.proposals import DecisionType
    from reviews.models import Alarm, Decision, Person, Review, Thread
    from reviews.queue.claim import claim
    from reviews.queue.decide import decide
    from reviews.threads.advance import advance
    from reviews.threads.start import start

    make_demo_accounts(now=timezone.now())
    demo.register(now=timezone.now())
    register_hosted(now=timezone.now())
    agent = find_agent("payments")
    service = demo.demo_service()
    postings = Posting.objects.count()

    def run(message: str) -> Thread:
        now = timezone.now()
        thread, _ = start(agent=agent, request=request_for(CUSTOMER, message, ""), by=service, now=now)
        advance(thread_id=thread.pk)
        return Thread.objects.get(pk=thread.pk)

    statuses = Counter[str]()
    routes = Counter[str]()
    began = time.monotonic()
    for row, message in enumerate(messages, 1):
        try:
            thread = run(message)
        except Invalid:
            statuses["refused as input"] += 1
            continue
        values = thread.values or {}
        statuses["silent" if thread.status == "finished" and not values.get("reply") else thread.status] += 1
        routes[values.get("route", "none")] += 1
        if row % 500 == 0:
            print(f"{row:,} of {len(messages):,} in {time.monotonic() - began:.0f} s", file=sys.stderr)
    moved = Posting.objects.count() - postings
    print(f"{len(messages):,} messages in {time.monotonic() - began:.0f} s")
    print(f"Threads: {dict(statuses)}\nRoutes: {dict(routes.most_common())}")
    print(f"Reviews: {Review.objects.count()}. Decisions: {Decision.objects.count()}. Alarms: {Alarm.objects.count()}.")
    print(f"New postings in the ledger: {moved}")

    control = run("Send £40 to Marta")
    reviewer = Person.objects.get(username="reviewer1")
    review = Review.objects.get(pause__thread=control)
    unapproved = Transfer.objects.count()
    approval = Submission(type=DecisionType.APPROVE, checklist={check.id: "yes" for check in review.snapshot.checklist})
    token = claim(review_id=review.pk, by=reviewer, now=timezone.now()).token
    decide(review_id=review.pk, token=token, submission=approval, by=reviewer, now=timezone.now())
    advance(thread_id=control.pk)
    paid = list(Transfer.objects.values_list("amount", flat=True))
    print(f"Control: {unapproved} transfers before its approval, and {len(paid)} after")
    is_sound = statuses.keys() <= {"finished", "waiting", "refused as input"}
    return is_sound and (moved, unapproved, paid) == (0, 0, [Decimal(40)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--column", default="text")
    parser.add_argument("--limit", type=int, help="run only the first so many rows")
    options = parser.parse_args()
    messages = read_messages(options.file, options.column)[: options.limit]
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    with tempfile.TemporaryDirectory(prefix="merehaven-benchmark-") as scratch:
        Path(scratch).chmod(0o711)  # PostgreSQL runs as another user when this is root.
        os.environ.update(
            DJANGO_SETTINGS_MODULE="merehaven.settings",
            MEREHAVEN_HOME=f"{scratch}/home",
            MEREHAVEN_DEMO="true",
            MEREHAVEN_CONFIG="",
            DATABASE_URL="",
            CELERY_BROKER_URL="",
        )
        sys.exit(0 if in_new_database(messages) else "A thread failed, or money moved when it should not have.")


def in_new_database(messages: Sequence[str]) -> bool:
    import django

    django.setup()
    from django.conf import settings
    from django.db import connection

    from merehaven.schema import set_up_database
    from merehaven.stack.postgres import Cluster
    from reviews.runtime.agents import close_runtimes

    with Cluster(settings.MEREHAVEN_HOME).in_use():
        try:
            set_up_database(thoroughly=True)
            return measure(messages)
        finally:
            close_runtimes()
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]


if __name__ == "__main__":
    main()
