"""A year of work, made in SQL by copying the cases that the demo's agents and reviewers really went through.

Each copy has its own thread, pause, review, claim, decision and receipts. Past ones leave out their state, and their
receipts are not sealed. Each waited up to four hours. Only past invoices keep their evidence, which an invoice's page
reads: every copy of one is a possible duplicate of it, with the same supplier and the same file.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.models import Model
from django.utils import timezone

from reviews.core.days import last_days
from reviews.models import (
    Claim,
    CountedDay,
    Decision,
    Details,
    FileUse,
    Part,
    Pause,
    Receipt,
    Review,
    ReviewKey,
    Thread,
    Uncounted,
    Unreported,
)
from reviews.monitoring.heartbeats import beat
from reviews.quality.queries.counting import decided_on
from reviews.quality.recount import recount
from reviews.staffing.recount import recount_staffing

_CASES_PER_CUSTOMER = 20

# Ids are hashes, so that they scatter over an index as random ones do.
_PLAN = """
    CREATE TEMPORARY TABLE plan AS
    WITH original AS (
      SELECT row_number() OVER (PARTITION BY review.status ORDER BY md5(review.number::text)) - 1 AS place,
             count(*) OVER (PARTITION BY review.status) AS places,
             review.status = 'open' AS is_open, review.id AS old_review, pause_id AS old_pause, thread_id AS old_thread,
             review.agent_id = (SELECT id FROM reviews_agent WHERE name = 'accounts_payable') AS is_invoice
      FROM reviews_review review JOIN reviews_pause pause ON pause.id = pause_id
      WHERE review.status = 'open' OR pause.status = 'applied'
    ), copy AS (
      SELECT n, n >= %(past)s AS is_open,
             now() - CASE WHEN n < %(past)s THEN interval '365 days' * (1 - n::float / %(past)s)
               ELSE interval '5 hours' * (1 - (n - %(past)s)::float / %(open)s) END AS at
      FROM generate_series(0, %(past)s + %(open)s - 1) n
    )
    SELECT n, is_open, is_invoice, at, old_review, old_pause, old_thread,
           at + CASE WHEN is_open THEN interval '4 hours' ELSE interval '1 minute' * (n %% 20 - 1) END AS due_at,
           interval '1 second' * CASE WHEN is_open THEN 0 ELSE 300 + abs(hashint4(-n)) %% 14400 END AS waited,
           md5(n || 'review')::uuid AS review, md5(n || 'pause')::uuid AS pause, md5(n || 'thread')::uuid AS thread,
           'CUS-' || lpad((1000 + n %% %(customers)s)::text, 7, '0') AS customer,
           (%(people)s::uuid[])[1 + abs(hashint4(n)) %% cardinality(%(people)s::uuid[])] AS person
    FROM copy JOIN (SELECT DISTINCT is_open, places FROM original) kind USING (is_open)
    JOIN original USING (is_open, places) WHERE place = n %% places ORDER BY n
"""
_STORY = """
    CREATE TEMPORARY TABLE story AS
    SELECT receipt.id, review_id, sequence,
           convert_to((convert_from(details.body, 'UTF8')::jsonb - 'shown')::text, 'UTF8') AS brief
    FROM reviews_receipt receipt JOIN reviews_details details ON receipt_id = receipt.id
    WHERE kind IN ('decision', 'delivery', 'effect', 'outcome')
"""
_OF_STORY = "story ON story.review_id = old_review AND NOT is_open JOIN"
_IF_READ = "CASE WHEN is_open OR is_invoice THEN old.{} END"
_CLOSED_AT = "CASE WHEN NOT is_open THEN plan.at END"
_PERSON = "CASE WHEN old.{} IS NOT NULL THEN person END"


def fill(past: str, still_open: str) -> dict[str, int]:
    with connection.cursor() as cursor, _in_bulk():
        cursor.execute("SELECT array_agg(id) FROM reviews_person WHERE username LIKE 'reviewer-%'")
        sizes = {"past": int(past), "open": int(still_open), "customers": int(past) // _CASES_PER_CUSTOMER}
        cursor.execute(connection.ops.compose_sql(_PLAN, sizes | {"people": cursor.fetchone()[0]}))  # type: ignore[attr-defined]
        cursor.execute(f"{_STORY}; ANALYZE plan, story")
        with _without_indexes(Thread, Pause, Review, ReviewKey, Claim, Receipt, Details, Decision):
            _copy_reviews()
            _copy_decisions()
        # No worker or scheduler runs beside the measured pages, which would otherwise warn of that.
        for part in Part:
            beat(part)
        cursor.execute("UPDATE reviews_heartbeat SET seen_at = now() + interval '1 day', has_stopped = false")
        cursor.execute(
            "INSERT INTO reviews_uncounted (review_id) SELECT review FROM plan WHERE NOT is_open AND n % 10 = 0"
        )  # Some of each day.
        cursor.execute("VACUUM ANALYZE")
        recount(now=timezone.now())
        cursor.execute("VACUUM ANALYZE reviews_dayfigures, reviews_uncounted")
    return {"reviews": Review.objects.count(), "receipts": Receipt.objects.count()}


def count_yesterday() -> float:
    """The milliseconds that the scheduler takes over a day in which something has changed."""
    now = timezone.now()
    Uncounted.objects.create(review_id=decided_on(last_days(2, now)[0]).latest("decided_at").review_id)
    began = time.perf_counter()
    recount(now=now)
    return 1000 * (time.perf_counter() - began)


def count_staffing() -> list[float]:
    """The seconds that the scheduler takes over the staffing figures: with no day counted yet, and then again."""
    CountedDay.objects.all().delete()
    took = []
    for _ in range(2):
        began = time.perf_counter()
        recount_staffing(now=timezone.now())
        took.append(time.perf_counter() - began)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE reviews_staffingday, reviews_staffingtotal")
    return took


def make_overdue() -> None:
    with connection.cursor() as cursor:
        cursor.execute("UPDATE reviews_review SET due_at = now() - interval '1 minute', band = 0 WHERE status = 'open'")
        cursor.execute("VACUUM ANALYZE reviews_review")


def _copy_reviews() -> None:
    _copy(
        Thread,
        "{old} ON old.id = old_thread",
        id="thread",
        graph_thread_id="thread",
        idempotency_key="''",
        subject="customer",
        values="NULL",
        trouble="''",
        created_at="at",
        updated_at="at",
    )
    _copy(Pause, "{old} ON old.id = old_pause", id="pause", thread_id="thread", payload="NULL", created_at="at")
    _copy(
        Review,
        "{old} ON old.id = old_review",
        id="review",
        number="1000000 + n",
        pause_id="pause",
        replaces_id="NULL",
        subject="customer",
        search="old.search || to_tsvector('simple', replace(customer, '-', ' '))",
        frozen=_IF_READ.format("frozen"),
        amended=_IF_READ.format("amended"),
        created_at="at - waited",
        due_at="plan.due_at",
        rung_at="CASE WHEN is_open THEN now() + interval '1 day' END",
        band="CASE WHEN plan.due_at < now() THEN 0 WHEN plan.due_at < now() + interval '1 hour' THEN 1 ELSE 2 END",
        closed_at=_CLOSED_AT,
    )
    of_review = "{old} ON old.review_id = old_review"
    key = "CASE WHEN is_invoice THEN old.key ELSE md5(old.key || customer)::uuid END"
    _copy(
        ReviewKey,
        of_review,
        id="nextval('reviews_reviewkey_id_seq')",
        review_id="review",
        key=key,
        opened_at="at - waited",
    )
    _copy(FileUse, of_review, id="nextval('reviews_fileuse_id_seq')", review_id="review")


def _copy_decisions() -> None:
    def copy_of(column: str) -> str:
        return f"md5(n || old.{column}::text)::uuid"

    _copy(
        Receipt,
        f"{_OF_STORY} {{old}} ON old.id = story.id",
        id=copy_of("id"),
        parent_id=copy_of("parent_id"),
        sequence="nextval('receipt_sequence')",
        at="plan.at",
        actor_id=_PERSON.format("actor_id"),
        thread_id="thread",
        review_id="review",
    )
    _copy(
        Details,
        f"{_OF_STORY} {{old}} ON old.receipt_id = story.id",
        receipt_id=copy_of("receipt_id"),
        body="brief",
        customer="plan.customer",
    )
    _copy(Unreported, "{old} ON old.review_id = old_review", review_id="review")
    final = "ON final.review_id = old_review AND final.is_final AND NOT is_open"
    _copy(
        Claim,
        f"reviews_decision final {final} JOIN {{old}} ON old.id = final.claim_id",
        id="-1 - n",
        token="md5(n || 'token')::uuid",
        review_id="review",
        person_id="person",
        claimed_at="at - interval '1 second' * final.seconds",
        ended_at="at",
    )
    _copy(
        Decision,
        f"reviews_decision final {final} JOIN {{old}} ON old.id = final.id",
        id=copy_of("id"),
        review_id="review",
        person_id=_PERSON.format("person_id"),
        claim_id="CASE WHEN old.claim_id IS NOT NULL THEN -1 - n END",
        receipt_id=copy_of("receipt_id"),
        decided_at="at",
    )


def _copy(model: type[Model], joins: str, **changed: str) -> None:
    """In order of time, as rows really lie."""
    table = model._meta.db_table
    columns = [str(field.column) for field in model._meta.concrete_fields]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(changed.get(column, f'old."{column}"') for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({names}) SELECT {values} FROM plan JOIN {joins.format(old=f'{table} old')}"
        )


@contextmanager
def _in_bulk() -> Iterator[None]:
    """Without triggers, and with little regard for a crash."""
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica; SET maintenance_work_mem = '512MB'")
        cursor.execute("SET work_mem = '256MB'; SET enable_mergejoin = off; SET synchronous_commit = off")
        for change in ("SET max_wal_size = '4GB'", "SET full_page_writes = off", "SET autovacuum = off"):
            cursor.execute(f"ALTER SYSTEM {change}")
        cursor.execute("SELECT pg_reload_conf()")
        yield
        for statement in ("CHECKPOINT", "ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()", "RESET ALL"):
            cursor.execute(statement)


@contextmanager
def _without_indexes(*models: type[Model]) -> Iterator[None]:
    """Building one afterwards is far quicker than keeping it up."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT indexname, indexdef FROM pg_indexes
               WHERE tablename = ANY(%s) AND indexname NOT IN (SELECT conname FROM pg_constraint)""",
            [[model._meta.db_table for model in models]],
        )
        indexes = dict(cursor.fetchall())
        cursor.execute(f"DROP INDEX {', '.join(indexes)}")
        yield
        for definition in indexes.values():
            cursor.execute(definition)
