"""What `merehaven start` makes: a batch, and threads with their reference, context and `configurable`."""

import json
from pathlib import Path

import pytest
from django.utils import timezone
from langgraph.graph import START, StateGraph
from typing_extensions import TypedDict

from reviews.batches import control
from reviews.batches.batch_files import BatchRow
from reviews.batches.start import check_batch, start_batch
from reviews.domain.errors import Conflict, Invalid
from reviews.domain.values import digest
from reviews.models import Agent, Batch, Precedence, Run, Thread

from ..world import at_once


def requests_for(count):
    rows = [BatchRow(line, {"text": str(line)}) for line in range(count)]
    return check_batch(Agent.objects.get(name="asker"), rows, file=Path("rows.csv"))


def starting(count):
    return start_batch(Agent.objects.get(name="asker"), requests_for(count), name="rows", now=timezone.now())


@pytest.fixture
def two_at_a_time(start_file, monkeypatch):
    monkeypatch.setattr("reviews.batches.start._ROWS_AT_ONCE", 2)


def test_a_batch_is_named_for_its_label_or_file_and_holds_only_new_rows(start_file):
    said = start_file("text\na\n")
    assert f"the page /batches/{Batch.objects.get().pk}/" in said
    assert "/batches/" not in start_file("text\na\n")
    start_file("text\na\nb\n")
    start_file("text\na\nb\n", "--batch", "April")
    made = [(batch.name, batch.threads.count()) for batch in Batch.objects.order_by("created_at")]
    assert made == [("march.csv", 1), ("march.csv", 1), ("April", 2)]
    assert set(Thread.objects.values_list("precedence", flat=True)) == {Precedence.BATCH}


def test_a_rows_context_is_merged_over_the_options(start_file):
    rows = 'text,Reference,Context,configurable\na,007,"{""user"": ""u2""}",\nb,,,"{""model"": ""big""}"\n'
    start_file(rows, "--context", '{"user": "u1", "region": "eu"}', "--configurable", '{"model": "small"}')
    assert list(Thread.objects.order_by("runs__pk").values_list("reference", "context", "configurable")) == [
        ("007", {"user": "u2", "region": "eu"}, {"model": "small"}),
        ("", {"user": "u1", "region": "eu"}, {"model": "big"}),
    ]


def test_a_row_with_no_options_keeps_the_key_of_earlier_releases(start_file):
    start_file("text,reference,context\na,,\n")
    key = digest(["asker", "", digest([{"text": "a"}, "", ""]), 1])
    assert Thread.objects.get().idempotency_key == digest([None, key])


def test_rows_that_differ_in_context_are_different_rows(start_file):
    contexts = ['{"a": 1, "b": 2}', '{"a": 2, "b": 2}', '{"b": 2, "a": 1}']
    assert [start_file("text\na\n", "--context", each)[:9] for each in contexts] == [*["Started 1"] * 2, "Started 0"]


def test_a_graphs_own_input_keeps_its_name_unless_the_row_wraps_the_input(world, start_file):
    class Question(TypedDict):
        context: str

    world.host("rag", StateGraph(Question).add_node("answer", lambda state: {}).add_edge(START, "answer"))
    start_file("context\nA passage\n", agent="rag")
    start_file(json.dumps({"input": {"context": "Another"}, "context": {"user": "u1"}}), agent="rag")
    assert list(Run.objects.order_by("pk").values_list("input", "thread__context")) == [
        ({"context": "A passage"}, None),
        ({"context": "Another"}, {"user": "u1"}),
    ]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("text,context\na,u1\n", [], "line 2: context: not valid JSON"),
        ("text,context\na,[1]\n", [], "line 2: context must be a JSON object"),
        ('{"text": "a", "configurable": {"thread_id": "x"}}', [], "line 1: “configurable” cannot set “thread_id”"),
        (f"text,reference\na,{'r' * 201}\n", [], "line 2: The reference is longer"),
        ("text\na\n", ["--context", "{user: 1}"], "--context is not valid JSON"),
        ("text\na\n", ["--configurable", "[]"], "^“configurable” must be a JSON object"),
    ],
)
def test_a_wrong_context_starts_nothing(start_file, content, options, cause):
    with pytest.raises(Invalid, match=cause):
        start_file(content, *options)
    assert not Batch.objects.exists()


def test_rows_inserted_after_a_pause_are_held(world, two_at_a_time):
    steps = starting(5)
    control.pause(batch_id=next(steps).batch.pk, by=world.manager, now=timezone.now())
    list(steps)
    assert list(Thread.objects.values_list("held_by", "wake_at")) == [("batch", None)] * 5


def test_the_command_stops_and_fails_when_its_batch_is_cancelled(world, start_file, two_at_a_time, monkeypatch):
    def cancelled_meanwhile(*arguments, **options):
        for started in start_batch(*arguments, **options):
            control.cancel(batch_id=started.batch.pk, by=world.manager, now=timezone.now())
            yield started

    monkeypatch.setattr("reviews.management.commands.start.start_batch", cancelled_meanwhile)
    with pytest.raises(Conflict, match="the last 3 rows were left out"):
        start_file("text\na\nb\nc\nd\ne\n")
    assert list(Thread.objects.values_list("status", flat=True)) == ["cancelled"] * 2


def test_two_commands_on_one_file_start_each_row_once(two_at_a_time):
    results = at_once(*[lambda: list(starting(10))[-1]] * 2)
    assert (sum(started.new for started in results), Thread.objects.count()) == (10, 10)
