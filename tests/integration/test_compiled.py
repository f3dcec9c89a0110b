"""A query that is compiled once must answer as the ORM would, whoever asks and whatever has changed since."""

from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from reviews.models import Claim, Limit, Person, Review, Team, Thread
from reviews.models.compiled import compiled
from reviews.models.writes import insert, update
from reviews.operations.sweep import sweep
from reviews.queries.access import reviews_for


def columns(row):
    return {name: value for name, value in vars(row).items() if name != "_state"}


def test_it_gives_the_same_objects_as_the_orm_and_builds_its_sql_once(world):
    threads, built = [world.start("same_node") for _ in range(2)], []

    def build(thread_id, now):
        built.append(thread_id)
        rows = Review.objects.filter(pause__thread=thread_id, created_at__gt=now - timedelta(hours=1))
        return rows.select_related("pause__thread", "assignee").defer("search")

    quick, now = compiled(build), timezone.now()
    found = [quick.first(thread.pk, now) for thread in threads]
    assert (quick(threads[0].pk, now + timedelta(hours=2)), len(built)) == ([], 1)
    for review, thread in zip(found, threads, strict=True):
        expected = build(thread.pk, now).get()
        assert (columns(review), columns(review.pause.thread)) == (columns(expected), columns(expected.pause.thread))
    assert [(quick.count(each, now), quick.exists(each, now)) for each in (threads[0].pk, uuid4())] == [
        (1, True),
        (0, False),
    ]


@pytest.mark.parametrize("name", ["50% {0} $1", "o'brien \\ %s", "%(x)s"])
def test_text_stays_text_as_a_value_and_as_a_constant(world, name):
    team = Team.objects.create(name=name)
    as_value = compiled(lambda text: Team.objects.filter(name=text))
    as_constant = compiled(lambda texts: Team.objects.filter(name__in=texts))
    assert as_value(name) == as_constant((name,)) == [team]
    assert (as_constant.count((name,)), as_constant(()), as_constant.count(())) == (1, [], 0)


def test_a_change_of_role_or_of_teams_is_seen_at_once(world):
    world.start("same_node")
    visible, me = compiled(reviews_for), world.reviewer

    def seen():
        return len(visible(Person.objects.get(pk=me.pk)))

    assert seen() == 1
    Team.objects.update(claim_next_only=True)
    assert seen() == 0
    Person.objects.filter(pk=me.pk).update(role="manager")
    assert seen() == 1
    me.teams.set([Team.objects.create(name="Far")])
    assert seen() == 0


@pytest.mark.parametrize(
    "build",
    [
        lambda person: Person.objects.filter(email=person.email),
        lambda person: Team.objects.filter(daily_cap=person.own_teams[0].daily_cap),
        lambda person: Team.objects.filter(pk__in=list(Limit.objects.values_list("team"))),
    ],
)
def test_it_refuses_to_remember_what_could_change(world, build):
    with pytest.raises(AssertionError, match="would remember"):
        compiled(build)(world.reviewer)


def test_a_lock_needs_a_transaction(world):
    locked = compiled(lambda: Team.objects.select_for_update())
    with transaction.atomic():
        locked()
    with pytest.raises(AssertionError, match="lock"):
        locked()


def test_postgresql_keeps_one_statement_for_people_of_one_shape(world):
    visible, people = compiled(reviews_for), [world.reviewer, world.other_reviewer]
    with transaction.atomic(), connection.cursor() as cursor:
        for person in people:
            visible(person)
        cursor.execute("SELECT statement FROM pg_prepared_statements WHERE statement LIKE '%%probe_for_id%%'")
        kept = [text for (text,) in cursor.fetchall()]
    assert kept
    assert not any(str(person.pk) in text or person.pk.hex in text for person in people for text in kept)


def test_writes_store_what_save_would_and_raise_what_it_would(world):
    thread, now = world.start("same_node"), timezone.now()
    review = world.review(thread)
    insert(claim := Claim(review=review, person=world.reviewer, claimed_at=now, expires_at=now))
    assert columns(claim) == columns(Claim.objects.get())
    with pytest.raises(IntegrityError, match="one_live_claim"):
        insert(Claim(review=review, person=world.reviewer, claimed_at=now, expires_at=now))

    review.amount, review.currency, review.approvers, review.title = Decimal("1.5"), "GBP", [uuid4()], "Not named"
    update(review, "amount", "currency", "approvers")
    stored = Review.objects.get()
    assert (stored.amount, stored.approvers, stored.title == "Not named") == (Decimal("1.5"), review.approvers, False)

    unread = Thread.objects.defer("values").get()
    unread.waits_at = ["a'b"]
    update(unread)
    assert Thread.objects.values_list("values", "waits_at").get() == (thread.values, ["a'b"])
    with pytest.raises(Thread.DoesNotExist):
        update(Thread(), "cause")


def test_the_sweep_is_planned_for_the_time_that_it_is_given(world):
    with transaction.atomic(), connection.cursor() as cursor:
        sweep(now=timezone.now())
        cursor.execute("SELECT statement FROM pg_prepared_statements WHERE statement LIKE '%%UNION%%'")
        assert cursor.fetchall() == []
