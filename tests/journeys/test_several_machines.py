"""Two web servers, two workers and two schedulers, on a real Redis and a PostgreSQL whose tables they do not own."""

import json
import signal
import time

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from redis import Redis

from benchmarks.stack import eventually
from reviews.core.background import queue_of

from ..receivers import webhook_receiver
from . import servers
from .fleet import fleet
from .jobs import agree, ask, marks, names_done

pytestmark = pytest.mark.xdist_group("fleet")

CUSTOMER = "Wilhelmina Oakhurst"


@pytest.fixture(scope="module")
def postgresql():
    with servers.postgresql() as server:
        yield server


@pytest.fixture(scope="module")
def site(postgresql):
    with servers.redis() as broker, webhook_receiver() as collector:
        traces = {"MEREHAVEN_TRACES_URL": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "300"}
        as_owner = {"DATABASE_URL": postgresql.url, "MEREHAVEN_APP_ROLE": "clerk"}
        as_clerk = postgresql.url.replace("//bank:", "//clerk:")
        with fleet(as_clerk, broker.url, as_owner=as_owner, **traces) as made:
            made.broker, made.collector = broker, collector
            yield made


@pytest.fixture
def let_go(site):
    (site.effects / "go").unlink(missing_ok=True)
    yield (site.effects / "go").touch
    (site.effects / "go").touch()


def finish(site, reviews):
    return [site.feeds[1].thread(review["thread"], "finished")["values"]["answer"] for review in reviews]


def test_work_crosses_machines_and_each_action_happens_once(site):
    names = [f"cross{number:02}" for number in range(16)]
    reviews = ask(site.feeds[0], site.bosses[1], names[:8]) + ask(site.feeds[1], site.bosses[0], names[8:])
    for number, review in enumerate(reviews):
        agree(site.bosses[number % 2], review)

    assert finish(site, reviews) == ["Yes"] * 16
    assert names_done(site.effects, "cross") == names
    assert {pid for _, pid in marks(site.effects, starting="cross")} == {each.process.pid for each in site.workers}


def test_a_login_made_on_one_web_server_works_on_the_other(site, sign_in):
    site.desk.command("user", "dana", "--role", "reviewer", "--password-stdin", stdin="a long and private phrase")
    page = sign_in("dana", at=site.webs[0], password="a long and private phrase")
    page.goto(f"{site.webs[1].url}/queue/")
    assert page.url == f"{site.webs[1].url}/queue/"


def spans(collector):
    batches = (ExportTraceServiceRequest.FromString(body) for _, body in list(collector.received))
    scopes = (scope for batch in batches for resource in batch.resource_spans for scope in resource.scope_spans)
    return {span.span_id: span for scope in scopes for span in scope.spans}


def test_logs_and_traces_lead_from_a_decision_to_its_tool_and_hold_nothing_private(site):
    thread = site.feeds[0].start("metered", {"messages": [CUSTOMER]})
    (review,) = site.bosses[0].reviews(thread)
    site.bosses[1].decide(review, "approve", message=f"I rang {CUSTOMER}.")
    site.feeds[0].thread(thread, "finished")

    def lines(machines, **wanted):
        return [line for machine in machines for line in machine.lines if wanted.items() <= line.items()]

    (asked,) = lines(site.webs, message="POST /api/v1/reviews/<uuid:id>/decision/", review_id=review["id"])
    (done,) = eventually(lambda: lines(site.workers, message="reviews.deliver", request_id=asked["request_id"]))
    assert (asked["status"], done["thread_id"], done["trace_id"]) == (201, thread, asked["trace_id"])
    assert lines(site.workers, thread_id=thread, review_id=review["id"])

    def lineages():
        found = spans(site.collector)

        def lineage(span):
            return [*(lineage(found[span.parent_span_id]) if span.parent_span_id in found else []), span.name]

        return [lineage(span) for span in found.values() if span.trace_id.hex() == asked["trace_id"]]

    start = ["POST /api/v1/reviews/<uuid:id>/decision/", "reviews.deliver"]
    eventually(lambda: [*start, "node model", "chat metered-1"] in lineages())
    assert any(line[:3] == [*start, "node tools"] and line[-1] == "execute_tool credit" for line in lineages())
    assert 'tokens_total{agent="metered",direction="input",model="metered-1"} 200' in eventually(
        lambda: "} 14.0" in site.metrics() and site.metrics()
    )
    told = "".join(machine.output for machine in (*site.webs, *site.workers, *site.schedulers))
    told += repr(spans(site.collector))
    private = ["Wilhelmina", site.feeds[0].token, site.bosses[0].token, "a-password-for-the-bank", "private phrase"]
    assert [word for word in private if word in told] == []


def test_flushing_the_broker_loses_nothing(site):
    names = [f"flush{number}" for number in range(6)]
    reviews = ask(site.feeds[0], site.bosses[0], names)
    for worker in site.workers:
        worker.process.send_signal(signal.SIGSTOP)
    try:
        for review in reviews:
            agree(site.bosses[1], review)
        late = site.feeds[0].start("job", {"name": "late"})
        with Redis.from_url(site.broker.url) as broker:
            waiting = [json.loads(message)["headers"]["task"] for message in broker.lrange(queue_of("job"), 0, -1)]
            broker.flushall()
    finally:
        for worker in site.workers:
            worker.process.send_signal(signal.SIGCONT)

    assert waiting.count("reviews.deliver") >= 4  # Each worker may have had one request for a message outstanding.
    assert finish(site, reviews) == ["Yes"] * 6
    assert names_done(site.effects, "flush") == names
    assert len(site.bosses[0].reviews(late)) == 1


def test_a_decision_is_taken_promptly_while_the_broker_is_down_and_delivered_after(site):
    reviews = ask(site.feeds[0], site.bosses[0], ["down"])
    site.broker.stop()
    try:
        began = time.monotonic()
        agree(site.bosses[0], reviews[0])
        assert time.monotonic() - began < 8
    finally:
        site.broker.start()
    assert finish(site, reviews) == ["Yes"]
    assert names_done(site.effects, "down") == ["down"]


def test_long_runs_and_long_deliveries_do_not_keep_a_decision_waiting(site, let_go):
    quick = ask(site.feeds[0], site.bosses[0], ["quick"])
    slow = ask(site.feeds[0], site.bosses[0], ["slow1", "slow2", "slow3"], linger="after")
    # Each worker has one turn for deliveries.
    runs = [site.feeds[0].start("job", {"name": f"run{number}", "linger": "before"}) for number in range(4)]
    for review in slow:
        agree(site.bosses[0], review)
    eventually(lambda: len(marks(site.effects, "lingering", starting="slow")) == 3)
    assert marks(site.effects, "lingering", starting="run")

    agree(site.bosses[0], quick[0])
    assert finish(site, quick) == ["Yes"]
    assert names_done(site.effects, "slow") == []
    let_go()
    assert finish(site, slow) == ["Yes"] * 3
    assert all(site.bosses[0].reviews(thread) for thread in runs)


def test_a_machine_with_keys_of_its_own_may_not_join_or_back_up(site):
    assert "MEREHAVEN_SECRET_KEY differs" in site.desk.refusal("web", env={"MEREHAVEN_SECRET_KEY": ""})
    alone = {"MEREHAVEN_LOG_KEY": "", "MEREHAVEN_HOME": str(site.desk.folder / "other")}
    assert "MEREHAVEN_LOG_KEY differs" in site.desk.refusal("scheduler", env=alone)
    assert "does not have the log’s key" in site.desk.refusal("backup", "backup.zip", env=alone)


@pytest.mark.parametrize("mode", ["session", "transaction", "statement"])
def test_doctor_finds_a_pooler_that_would_break_the_locks(site, postgresql, mode):
    with servers.pgbouncer(postgresql, mode) as pooler:
        result = site.desk.run("doctor", env={"DATABASE_URL": pooler.url})
        if mode == "transaction":
            assert "pool_mode to session" in site.desk.refusal("worker", env={"DATABASE_URL": pooler.url})
    if mode == "session":
        assert (result.returncode, "ok    worker     2 running." in result.stdout) == (0, True), result.stdout
    else:
        assert (result.returncode, "FAIL  pooling" in result.stdout) == (1, True), result.stdout


def test_a_worker_that_is_told_to_stop_finishes_its_delivery_and_readiness_follows(site, let_go):
    reviews = ask(site.feeds[0], site.bosses[0], ["last"], linger="after")
    agree(site.bosses[0], reviews[0])
    ((_, pid),) = eventually(lambda: marks(site.effects, "lingering", starting="last"))
    busy, idle = sorted(site.workers, key=lambda worker: worker.process.pid != pid)
    busy.process.terminate()
    assert idle.stop() == 0
    assert busy.is_up

    let_go()
    assert busy.process.wait(60) == 0
    assert finish(site, reviews) == ["Yes"]
    assert marks(site.effects, starting="last") == [("last", pid)]
    reply = site.webs[0].request("/readyz")
    assert (reply.status, reply.json()["worker"], reply.json()["scheduler"]) == (503, False, True)
    assert site.webs[0].request("/healthz").status == 200
    assert [machine.stop() for machine in (*site.webs, *site.schedulers)] == [0] * 4
