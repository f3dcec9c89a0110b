"""Time the log at scale, in a home of its own: `python -m benchmarks.log FOLDER [RECEIPTS]`.

The receipts are copies of one real refund's four, spread over a year. Each step runs in its own process, so that
its peak memory is its own. Running it again on the same folder skips the filling.
"""

import json
import os
import random
import secrets
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

FOLDER = Path(sys.argv[1]).resolve()
os.environ.update(
    MEREHAVEN_HOME=str(FOLDER / "home"),
    MEREHAVEN_DEMO="true",
    DATABASE_URL="",
    DJANGO_SETTINGS_MODULE="merehaven.settings",
)

import django  # noqa: E402

django.setup()

from django.conf import settings  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.utils import timezone  # noqa: E402

from agents import demo  # noqa: E402
from merehaven.schema import set_up_database  # noqa: E402
from merehaven.stack.postgres import Cluster  # noqa: E402
from reviews.ledger.facts import columns_in  # noqa: E402
from reviews.ledger.format import Body, commitment, receipt_hash  # noqa: E402
from reviews.ledger.tree import keyring  # noqa: E402
from reviews.models import Person, Receipt, Review, Thread  # noqa: E402
from reviews.operations.check_log import check_log  # noqa: E402
from reviews.operations.seal import seal  # noqa: E402
from tests.world import World, refund_thread  # noqa: E402

_DAY = timezone.localdate() - timedelta(days=300)
_RECEIPT = "id, body, kind, at, actor_type, actor_id, agent_id, review_id, parent_id, policy, result"


def fill(count):
    world, draw = World(), random.Random(1)
    demo.register(now=timezone.now())
    thread = refund_thread(world)
    review = world.decide(world.review(thread), "approve").review
    people = [world.person(f"person{number}").pk for number in range(50)]
    world.person("auditor1", "auditor")
    models = sorted(
        thread.receipts.all(), key=lambda row: ["decision", "delivery", "effect", "outcome"].index(row.kind)
    )
    cases, start = count // 4, timezone.now() - timedelta(days=365)
    for first in range(0, cases, 5000):
        receipts, details, reviews = [], [], []
        for number in range(first, min(first + 5000, cases)):
            at, made = start + timedelta(days=365) * number / cases, {}
            about = {"customer": f"CUS-{draw.randrange(50_000):07}", "amount": f"{draw.expovariate(0.01):.2f}"}
            reviews.append(review_id := uuid4())
            for model in models:
                content = model.content | {"about": about | {"currency": "GBP"}}
                result = "mismatch" if model.kind == "outcome" and number % 5000 == 0 else model.result
                content |= {"status": result} if model.kind == "outcome" else {}
                salt, raw = secrets.token_bytes(32), json.dumps(content).encode()
                parent_id, parent_hash = made.get(model.parent_id, (None, None))
                body = Body(
                    id=uuid4(),
                    kind=model.kind,
                    at=at,
                    actor_type=model.actor_type,
                    actor=model.actor_id and draw.choice(people),
                    agent=model.agent_id,
                    thread=None,
                    review=review_id,
                    result=result,
                    policy=1,
                    parent=parent_hash,
                    commitment=commitment(salt, raw),
                )
                made[model.pk] = body.id, receipt_hash(encoded := body.encode()).hex()
                who = (body.actor_type, body.actor, body.agent)
                receipts.append((body.id, encoded, body.kind, at, *who, review_id, parent_id, 1, result))
                details.append((body.id, salt, raw, *columns_in(content).values()))
        _store(review, reviews, receipts, details)
    connection.cursor().execute("VACUUM ANALYZE")


def _store(review, reviews, receipts, details):
    same = {field.attname: getattr(review, field.attname) for field in Review._meta.concrete_fields}
    same = {name: value for name, value in same.items() if name not in ("id", "number", "pause_id", "frozen", "search")}
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        Review.objects.bulk_create([Review(id=review_id, **same) for review_id in reviews])
        for table, rows in (
            (f"receipt ({_RECEIPT})", receipts),
            ("details (receipt_id, salt, body, customer, amount, currency)", details),
            ("unsealed (receipt_id)", [row[:1] for row in receipts]),
        ):
            with cursor.copy(f"COPY reviews_{table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def search():
    browser = World().browser(Person.objects.get(username="auditor1"))
    for query in (
        *("", f"start={_DAY}&end={_DAY}", f"end={_DAY}&kind=decision", "agent=refunds", "reviewer=person7", "policy=2"),
        *("decision=reject", "kind=automatic", "kind=controls", "customer=cus-0000042", "min_amount=1000"),
        *("min_amount=10", "outcome=verified", "outcome=mismatch", "outcome=unreported", "kind=decision&sample=25"),
    ):
        for _ in range(2):  # The second is timed.
            began = time.monotonic()
            reply = browser.get(f"/receipts/?{query}", follow=True)
        assert reply.status_code == 200
        print(f"  {time.monotonic() - began:6.2f} s  ?{query}")


def download(name, path, **query):
    browser = World().browser(Person.objects.get(username="auditor1"))
    with (FOLDER / name).open("wb") as file:
        file.writelines(browser.post(path, query).streaming_content)
    print(f"  {(FOLDER / name).stat().st_size / 1e6:,.2f} MB")


def check():
    found = check_log(clock=timezone.now)
    assert not found.fault_count, found.faults


STEPS = {
    "seal": lambda: (seal(now=timezone.now()), connection.cursor().execute("VACUUM ANALYZE")),
    "search": search,
    "thread-pack": lambda: download("thread.zip", "/receipts/pack/", thread=Thread.objects.get().pk),
    "customer-pack": lambda: download("customer.zip", "/receipts/pack/", customer="CUS-0000042"),
    "week-pack": lambda: download(
        "week.zip", "/receipts/pack/", agent="refunds", start=_DAY, end=_DAY + timedelta(days=6)
    ),
    "check": check,
    "csv": lambda: download("all.csv", "/receipts/csv/"),
    "pack": lambda: download("all.zip", "/receipts/pack/"),
}


def timed(name, *command):
    began, process = time.monotonic(), subprocess.Popen([sys.executable, *command])
    peak, status = 0, Path(f"/proc/{process.pid}/status")
    while process.poll() is None:
        lines = (line.split() for line in status.read_text().splitlines())
        peak = next((int(words[1]) for words in lines if words[0] == "VmHWM:"), peak)
        time.sleep(0.1)
    print(f"{name}: {time.monotonic() - began:,.0f} s, {peak / 1024:,.0f} MB, exit {process.returncode}", flush=True)


def main(argument="1000000"):
    if argument in STEPS:
        STEPS[argument]()
        return
    with Cluster(settings.MEREHAVEN_HOME).in_use():
        set_up_database(thoroughly=True)
        if not Receipt.objects.exists():
            fill(int(argument))
        print(f"{Receipt.objects.count():,} receipts", flush=True)
        for name in STEPS:
            timed(name, "-m", "benchmarks.log", FOLDER, name)
        (FOLDER / "key").write_text(str(keyring().public[0]))
        timed("verify", "-m", "merehaven", "verify", FOLDER / "all.zip", "--key", FOLDER / "key", "--quiet")


if __name__ == "__main__":
    main(*sys.argv[2:])
