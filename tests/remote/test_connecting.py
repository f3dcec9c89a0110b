"""Connecting by command and in the admin, and where an API key may go."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from reviews.connections.connect import connect
from reviews.domain.errors import Invalid
from reviews.models import Agent, Receipt, Server
from reviews.runtime.server_keys import ServerKey
from tests.admin_forms import edit
from tests.world import OPERATOR

from .conftest import Connection

pytestmark = pytest.mark.xdist_group("remote")

SERVERS = "/admin/reviews/server/"


def test_connecting_twice_registers_each_graph_once_and_beside_a_hosted_namesake(world, server):
    world.host("question")
    output = StringIO()
    for url in (server.url, f" {server.url}/"):
        call_command("connect", url, stdout=output)

    agents = Server.objects.get().agents
    assert sorted(agents.values_list("graph_id", flat=True)) == server.graphs
    assert f"question@127.0.0.1:{server.port}" in output.getvalue()
    assert agents.get(name="payment").input_fields["case"] == "string"


def test_a_key_is_sent_only_from_the_named_variable_and_never_stored(world, proxy, monkeypatch, settings):
    settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse(f"BRANCH_KEY={proxy.url}")]
    for name in ("LANGSMITH_API_KEY", "LANGGRAPH_API_KEY", "LANGCHAIN_API_KEY"):
        monkeypatch.setenv(name, "meant-for-another")
    monkeypatch.setenv("BRANCH_KEY", "open-sesame")

    Connection(world, proxy.url).poll()
    assert {request.headers.get("x-api-key") for request in proxy.seen} == {None}
    proxy.seen.clear()
    remote = Connection(world, proxy.url, "BRANCH_KEY")
    remote.start("payment", "keyed")
    assert {request.headers.get("x-api-key") for request in proxy.seen} == {"open-sesame"}
    assert "open-sesame" not in str([list(Server.objects.values()), [r.content for r in Receipt.objects.all()]])

    monkeypatch.delenv("BRANCH_KEY")
    proxy.seen.clear()
    assert (remote.poll().cause, proxy.seen) == ("The environment variable BRANCH_KEY holds no API key.", [])


@pytest.mark.parametrize(
    ("address", "variable", "cause"),
    [
        ("127.0.0.1:{port}", "", "Give the server’s address"),
        ("http://127.0.0.1:port", "", "Give the server’s address"),
        ("http://me:secret@127.0.0.1:{port}", "", "Leave credentials out"),
        ("http://127.0.0.1:{port}/elsewhere", "", "Is it an Agent Server"),
        ("http://127.0.0.1:{port}", "lsv2_pt_0123", "not the key itself"),
        ("http://127.0.0.1:{port}", "MEREHAVEN_SECRET_KEY", "own secrets are never sent"),
        ("http://127.0.0.1:{port}", "NEVER_SET_KEY", "holds no API key"),
        ("http://127.0.0.1:{port}", "UNLISTED_KEY", "may not be sent"),
    ],
)
def test_a_mistaken_connection_names_its_cause_and_registers_nothing(world, server, settings, address, variable, cause):
    settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse("NEVER_SET_KEY=*")]
    with pytest.raises(Invalid, match=cause):
        connect(url=address.format(port=server.port), api_key_variable=variable, by=OPERATOR, now=timezone.now())
    assert not Server.objects.exists()


def test_an_admin_adds_tests_disconnects_and_reconnects_a_server(world, proxy, server):
    browser = world.browser(world.admin)

    def act(action):
        return browser.post(SERVERS, {"action": action, "_selected_action": Server.objects.get().pk}, follow=True).text

    proxy.fault = lambda request: 401
    assert "Check its API key" in browser.post(f"{SERVERS}add/", {"url": proxy.url}).text
    assert not Server.objects.exists()
    proxy.mend()
    assert "Healthy" in browser.post(f"{SERVERS}add/", {"url": f"{proxy.url}/"}, follow=True).text
    assert f"answers, and has {len(server.graphs)} graphs" in act("test_connection")
    proxy.fault = lambda request: "lose request"
    assert "is out of reach" in act("test_connection")
    proxy.mend()

    page = browser.get(f"{SERVERS}{Server.objects.get().pk}/change/").text
    assert 'name="action" value="test_connection"' in page
    assert 'name="action" value="stop_using"' in page
    assert "Disconnected" in act("stop_using")
    assert not Agent.objects.get(name="payment").is_available
    assert "Healthy" in browser.get(edit(browser, f"{SERVERS}{Server.objects.get().pk}/change/", {})["location"]).text
    assert Agent.objects.get(name="payment").is_available


def test_a_server_that_fails_between_the_test_and_the_save_is_reported_to_the_admin(world, proxy):
    proxy.fault = lambda request: 503 if len(proxy.seen) > 1 else None
    page = world.browser(world.admin).post(f"{SERVERS}add/", {"url": proxy.url}, follow=True)
    assert (page.status_code, Server.objects.exists()) == (400, False)
    assert "answered 503" in page.text
