"""Readiness, the banner, metrics and their alert rules."""

import re
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.db import connection
from django.db.models import F
from django.test import Client
from django.utils import timezone
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.types import interrupt
from prometheus_client.parser import text_string_to_metric_families

from reviews.models import Deployment, Heartbeat, Part, Review
from reviews.monitoring.heartbeats import beat, record_deployment

from ..graphs.effects import metered
from ..graphs.outside import chain
from ..payer import ask_to_pay, host_payer, throw_stop

TOKEN = "a-token-for-prometheus"
RULES = Path(__file__).parents[2] / "deploy/alerts.yml"


def get(path, **headers):
    """As a load balancer calls: by an address that is not among the host names."""
    return Client(headers={"host": "web-7.internal"} | headers).get(path)


@pytest.fixture
def scrape(world, settings):
    settings.MEREHAVEN_METRICS_TOKEN = TOKEN

    def look():
        families = text_string_to_metric_families(get("/metrics", authorization=f"Bearer {TOKEN}").text)
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([each.name.removeprefix("merehaven_"), *each.labels.values()]): each.value for each in samples}

    return look


def fall_silent(*parts):
    Heartbeat.objects.filter(part__in=parts).update(seen_at=F("seen_at") - timedelta(seconds=31))


def live_through(seconds, *parts):
    """Let time pass on the database's clock, in which these parts go on beating."""
    times = [field.name for field in Heartbeat._meta.fields if field.name.endswith(("_at", "since"))]
    for _ in range(seconds // 5):
        Heartbeat.objects.update(**{name: F(name) - timedelta(seconds=5) for name in times})
        Deployment.objects.update(prepared_at=F("prepared_at") - timedelta(seconds=5))
        for part in parts:
            beat(part)


def banners(world):
    return re.findall(r'outage" role="status"><b>([^<]+)', world.browser(world.reviewer).get("/queue/").text)


def test_readiness_and_the_banner_follow_the_heartbeats(world):
    record_deployment()
    assert (get("/healthz").status_code, get("/readyz").status_code, banners(world)) == (200, 503, [])
    Deployment.objects.update(prepared_at=F("prepared_at") - timedelta(seconds=31))
    assert banners(world) == ["No worker is running.", "The scheduler is not running."]

    for part in Part:
        beat(part)
    assert (get("/readyz").status_code, banners(world)) == (200, [])
    live_through(35, Part.WORKER, Part.SCHEDULER)
    assert banners(world) == ["Messages are not reaching the workers."]
    fall_silent(Part.WORKER)
    assert banners(world) == ["No worker is running."]
    ready = get("/readyz").json()
    assert ready == {
        "database": True,
        "storage": True,
        "worker": False,
        "scheduler": True,
        "broker": False,
        "runners": True,
    }


@pytest.mark.parametrize("restarted", [[Part.WORKER], [Part.SCHEDULER], [Part.WORKER, Part.SCHEDULER]])
def test_after_a_restart_the_broker_is_blamed_only_once_it_has_had_its_chance(world, restarted):
    record_deployment()
    live_through(40, *Part)
    live_through(60, *{Part.WORKER, Part.SCHEDULER}.difference(restarted))
    live_through(5, Part.WORKER, Part.SCHEDULER)
    assert banners(world) == []
    live_through(30, Part.WORKER, Part.SCHEDULER)
    assert banners(world) == ["Messages are not reaching the workers."]


@pytest.mark.parametrize("has_stopped", [True, False])
def test_a_worker_that_has_just_gone_is_not_taken_for_a_broken_broker(world, has_stopped):
    record_deployment()
    live_through(40, *Part)
    live_through(5, Part.SCHEDULER)
    beat(Part.WORKER, has_stopped=has_stopped)
    live_through(25, Part.SCHEDULER)
    assert banners(world) == []


@pytest.mark.parametrize("limit", ["temp_file_limit = 0", "default_transaction_read_only = on"])
def test_a_database_that_can_store_no_more_is_not_ready(world, scrape, limit):
    """A quota of nothing stands in for a full disk. Some hosts make a full database read-only instead."""
    live_through(5, *Part)
    assert get("/readyz").status_code == 200
    with connection.cursor() as cursor:
        cursor.execute(f"SET {limit}")
        try:
            reply = get("/readyz")
            assert (reply.status_code, reply.json()["database"], reply.json()["storage"]) == (503, True, False)
            assert scrape()["database_has_room"] == 0
        finally:
            cursor.execute(f"RESET {limit.split()[0]}")
    assert scrape()["database_has_room"] == 1


def test_metrics_are_off_until_a_token_is_set_and_then_need_it(world, settings):
    assert get("/metrics", authorization="Bearer ").status_code == 404
    settings.MEREHAVEN_METRICS_TOKEN = TOKEN
    given = ("", "Bearer é", f"Bearer {TOKEN}x", f"Bearer {TOKEN}")
    assert [get("/metrics", authorization=each).status_code for each in given] == [401, 401, 401, 200]


@pytest.mark.slow
def test_the_queue_deadlines_overrides_and_lag_are_counted(world, scrape):
    host_payer(world)
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        early, late, refused, waiting, _ = (ask_to_pay(world, "5.00") for _ in range(5))
        world.decide(early, "approve")
        traveller.shift(timedelta(hours=5))
        world.decide(refused, "reject")
        world.decide(late, "approve", deliver=False)
        traveller.shift(20)
        world.work()
        world.decide(waiting, "approve", deliver=False)
        traveller.shift(90)
        found = scrape()
        throw_stop(world)
        world.work()
        held = scrape()

    wanted = {
        "queue_depth payer": 1,
        "queue_oldest_seconds payer": 5 * 3600 + 110,
        "reviews_overdue payer": 1,
        "deadlines_missed_last_day payer": 3,
        "override_ratio_last_day payer": 0.25,
        "delivery_lag_seconds payer": 90,
        "delivery_p95_seconds_last_hour payer": 19,
    }
    assert {name: found[name] for name in wanted} == wanted
    assert [held[name] for name in ("delivery_lag_seconds payer", "threads_held payer", "stops")] == [0, 1, 1]


def test_a_review_that_reaches_no_thread_is_in_no_metric(world, scrape):
    real = world.review(world.start("question"))
    shared = {name: getattr(real, name) for name in ("agent", "policy", "team", "band", "risk", "created_at")}
    with time_machine.travel(timezone.now(), tick=False):
        before = scrape()
        Review.objects.create(**shared, due_at=real.created_at)
        decided = {"status": "decided", "result": "reject", "decided_by": "people", "closed_at": timezone.now()}
        Review.objects.create(**shared, **decided, due_at=real.created_at)
        assert scrape() == before


def test_failures_and_unknown_outcomes_are_counted(world, scrape):
    def ask_then_raise(state):
        raise ValueError(interrupt("Sure?"))

    world.host("broken", chain(ask_then_raise))
    world.decide(world.review(world.start("broken")), "respond", message="Yes")
    pause = world.review(world.start("question")).pause
    pause.reconciles = True
    pause.save(update_fields=["reconciles"])

    found = scrape()
    names = (
        "threads_in_trouble broken may_have_acted",
        "deliveries_failed_last_day broken",
        "unknown_outcomes question",
    )
    assert [found[name] for name in (*names, "unknown_outcomes broken")] == [1, 1, 1, 0]


def test_tokens_are_added_up_across_a_pause_and_a_graphs_own_callbacks_still_run(world, scrape):
    class Own(BaseCallbackHandler):
        calls = 0

        def on_llm_end(self, response, **options):
            self.calls += 1

    world.host("metered", metered.with_config(callbacks=[own := Own()]))
    world.decide(world.review(world.start("metered", {"messages": ["Dana"]})), "approve")
    found = scrape()
    assert [found[f"model_tokens_total metered {way} metered-1"] for way in ("input", "output")] == [200, 14]
    assert own.calls == 2


def test_the_example_alerts_name_only_metrics_that_exist(scrape):
    served = set(re.findall(r"# TYPE (\w+)", get("/metrics", authorization=f"Bearer {TOKEN}").text))
    named = set(re.findall(r"merehaven_\w+", RULES.read_text()))
    assert len(named) > 10
    assert named - served == set()
