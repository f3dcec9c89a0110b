"""`up` through stops, kills and mistakes, in a home that holds real work."""

import json
import signal
import socket

import psutil
import pytest

from benchmarks.stack import alive, eventually

pytestmark = pytest.mark.xdist_group("real")


def ask(stack):
    (review,) = stack.api("boss", "manager").reviews(stack.api("feed", "service").start("question", {"log": []}))
    return review


def answers(stack, review):
    return stack.api("feed").thread(review["thread"], "finished")["values"]["log"]


def test_a_second_up_names_the_first_and_leaves_it_running(real):
    assert real.url in real.refusal("up", "--port", "0")
    assert real.request("/healthz").status == 200


def test_there_is_no_demo_without_the_flag(real):
    assert "Try a role" not in real.request("/sign-in/").text
    assert real.request("/sandbox/ledger/").status == 404
    secret = "a" * 32
    headers = {"Cookie": f"csrftoken={secret}", "X-CSRFToken": secret}
    assert real.request("/sign-in/demo/", body=b"name=reviewer1", headers=headers).status == 404


def test_debug_pages_are_off(real):
    reply = real.request("/nowhere/")
    assert reply.status == 404
    assert "URLconf" not in reply.text


def test_the_database_and_the_secrets_are_private(real):
    assert [link for link in real.postgres().net_connections("inet") if link.status == psutil.CONN_LISTEN] == []
    assert [(real.home / name).stat().st_mode & 0o077 for name in ("secrets.json", "postgres")] == [0, 0]


def test_dead_children_are_restarted_and_a_decision_made_meanwhile_is_delivered(real):
    review, boss = ask(real), real.api("boss")
    dead = {name: real.child(name) for name in ("web", "worker", "scheduler")}
    dead["worker"].suspend()  # So that the decision is certain to be made while no worker can take it.
    boss.decide(review, "respond", message="York")
    orphans = dead["web"].children()
    for process in dead.values():
        process.kill()
    eventually(lambda: not alive(orphans))  # Or else one could take the next request, and be killed with it in hand.

    assert answers(real, review) == ["York"]
    assert all(eventually(lambda name=name: real.child(name)) != dead[name] for name in dead)


def test_a_dead_postgresql_is_restarted_and_a_waiting_decision_is_delivered(real):
    review, worker, server = ask(real), real.child("worker"), real.postgres()
    worker.suspend()
    try:
        real.api("boss").decide(review, "respond", message="Hull")
        server.kill()
    finally:
        worker.resume()

    eventually(lambda: "PostgreSQL ended; restarting it" in real.output)
    assert answers(real, review) == ["Hull"]
    assert real.postgres() != server


def test_work_survives_a_kill_of_everything_and_then_ctrl_c_leaves_no_process(real):
    waiting, decided = ask(real), ask(real)
    real.child("worker").suspend()
    real.api("boss").decide(decided, "respond", message="Bath")
    real.kill()
    real.start()

    assert answers(real, decided) == ["Bath"]
    assert real.api("boss").reviews(waiting["thread"])[0]["id"] == waiting["id"]
    assert real.stop(signal.SIGINT) == 0
    assert real.processes() == []
    assert "Traceback" not in real.output


def test_work_survives_a_restart_and_sigterm_leaves_no_process(real):
    review = ask(real)
    assert real.stop(signal.SIGTERM) == 0
    assert real.processes() == []

    real.start().api("boss").decide(review, "respond", message="Ely")
    assert answers(real, review) == ["Ely"]


def test_the_children_end_with_a_killed_up_and_the_next_command_stops_postgresql(real):
    ask(real)
    children = [real.child(name) for name in ("web", "worker", "scheduler")]
    real.stop(signal.SIGKILL)
    eventually(lambda: not alive(children))

    real.command("token", "feed")
    assert real.processes() == []


@pytest.fixture
def stopped(real_home):
    if real_home.process is None:
        ask(real_home.start())
    if real_home.is_up:
        real_home.stop()
    return real_home


def test_the_demo_is_refused_in_a_home_with_real_work(stopped):
    assert "holds real work" in stopped.refusal("up", "--demo", "--port", "0")
    assert stopped.processes() == []


def test_a_busy_port_gets_one_line(stopped):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in stopped.refusal("up", "--port", port)


def test_a_broken_graph_file_gets_one_line(stopped):
    (stopped.folder / "broken.py").write_text("import json\ngraph = json.nothing\n")
    (stopped.folder / "broken.json").write_text(json.dumps({"graphs": {"broken": "./broken.py:graph"}}))
    line = stopped.refusal("up", "--port", "0", "--config", "broken.json")

    assert "broken.py" in line
    assert "nothing" in line
    assert stopped.processes() == []
