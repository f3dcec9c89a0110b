"""Which secrets may be sent to which Agent Server, and what a server may ask of us."""

import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone
from django.utils.http import http_date

from merehaven import doctor, environment
from reviews.connections.connect import connect
from reviews.connections.poll import poll
from reviews.domain.errors import Invalid
from reviews.models import Server
from reviews.runtime.base import Unreachable
from reviews.runtime.remote.server import AgentServer, client_for, raise_unreachable
from reviews.runtime.remote.session import Session

from ..world import OPERATOR


class Listener(BaseHTTPRequestHandler):
    """A server with no graphs and no threads, which keeps the headers of each request."""

    def answer(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append(self.headers)
        self.send_response(self.server.status)
        for name, value in (self.server.headers | {"content-length": "2"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"[]")

    do_GET = do_POST = do_DELETE = answer  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture
def listener():
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.seen = []
        server.status = 200
        server.headers = {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def allow(settings, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "open-sesame")

    def set_setting(entries):
        monkeypatch.setenv("MEREHAVEN_SERVER_KEYS", entries)
        settings.MEREHAVEN_SERVER_KEYS = environment.server_keys()

    return set_setting


def attach(url, variable=""):
    return connect(url=url, api_key_variable=variable, by=OPERATOR, now=timezone.now())[0]


def test_an_admin_cannot_send_a_variable_that_the_operator_has_not_listed(world, listener, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "open-sesame")
    form = {"url": listener.url, "api_key_variable": "SHOP_KEY"}
    page = world.browser(world.admin).post("/admin/reviews/server/add/", form)

    assert listener.seen == []
    assert f"SHOP_KEY={listener.url}" in page.text
    assert not Server.objects.exists()


def test_a_server_stored_before_the_list_gets_no_key_until_it_is_listed(world, listener, allow):
    server = Server.objects.create(url=listener.url, api_key_variable="SHOP_KEY")
    poll(server_id=server.pk)
    server.refresh_from_db()
    assert listener.seen == []
    assert f"add SHOP_KEY={listener.url} to MEREHAVEN_SERVER_KEYS" in server.cause

    allow(f"SHOP_KEY={listener.url}/")
    poll(server_id=server.pk)
    server.refresh_from_db()
    assert server.failures == 0
    assert {headers["x-api-key"] for headers in listener.seen} == {"open-sesame"}


def test_doctor_names_an_unlisted_key_before_any_poll(world, listener):
    Server.objects.create(url=listener.url, api_key_variable="SHOP_KEY")
    with pytest.raises(Invalid, match="to MEREHAVEN_SERVER_KEYS"):
        doctor._agents()


def test_a_key_that_is_tied_to_one_address_goes_to_no_other(world, listener, allow):
    allow("SHOP_KEY=" + listener.url.replace("http:", "https:"))
    with pytest.raises(Invalid, match="MEREHAVEN_SERVER_KEYS"):
        attach(listener.url, "SHOP_KEY")
    allow(f"SHOP_KEY={listener.url}")
    with pytest.raises(Invalid, match="MEREHAVEN_SERVER_KEYS"):
        attach(f"{listener.url}/other", "SHOP_KEY")
    assert listener.seen == []


@pytest.mark.parametrize(
    ("entry", "header", "value"),
    [
        ("SHOP_KEY=*", "x-api-key", "open-sesame"),
        ("SHOP_KEY:bearer={url}", "authorization", "Bearer open-sesame"),
        ("SHOP_KEY=*, SHOP_KEY:X-Shop-Pass={url}", "x-shop-pass", "open-sesame"),
    ],
)
def test_a_key_goes_in_the_one_header_that_the_operator_chose(world, listener, allow, entry, header, value):
    allow(entry.format(url=listener.url))
    attach(listener.url, "SHOP_KEY")
    sent = {(name.lower(), text) for headers in listener.seen for name, text in headers.items() if "sesame" in text}
    assert sent == {(header, value)}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("SHOP_KEY", "must look like"),
        ("lsv2_pt_0123=*", "ends in _KEY or _TOKEN"),
        ("MEREHAVEN_SECRET_KEY=*", "own secrets"),
        ("SHOP_KEY=shop.example.com", "Give the server’s address"),
        ("SHOP_KEY:X(Y)=*", "must look like"),
    ],
)
def test_a_mistaken_list_names_the_setting_and_the_entry_and_repeats_no_secret(allow, entry, cause):
    with pytest.raises(Invalid, match=f"MEREHAVEN_SERVER_KEYS, entry 2: .*{cause}") as refusal:
        allow(f"OTHER_KEY=* {entry}")
    assert "lsv2" not in str(refusal.value)


def test_a_redirect_is_neither_followed_nor_taken_for_success(listener):
    listener.status = 307
    listener.headers = {"location": f"{listener.url}/elsewhere"}
    with pytest.raises(Unreachable, match="Redirects are not followed"), raise_unreachable(listener.url):
        client_for(listener.url, "").threads.delete("a-thread")
    assert len(listener.seen) == 1


@pytest.mark.parametrize(
    ("status", "asked", "seconds"),
    [(429, "120", 120), (503, 300, 300), (429, "9" * 5000, 3600), (429, "soon", 2), (429, "0", 2), (429, -300, 2)],
    ids=["seconds", "date", "too long", "nonsense", "none", "past"],
)
def test_polling_waits_as_long_as_the_server_asks(world, listener, status, asked, seconds):
    server = attach(listener.url)
    began = timezone.now()
    listener.status = status
    listener.headers = {"retry-after": asked if isinstance(asked, str) else http_date(began.timestamp() + asked)}
    poll(server_id=server.pk)

    server.refresh_from_db()
    assert abs(server.poll_at - began - timedelta(seconds=seconds)) < timedelta(seconds=2)


def test_a_request_about_one_thread_or_graph_waits_too_and_asks_nothing_more(listener):
    listener.status = 429
    listener.headers = {"retry-after": "120"}
    server = AgentServer(listener.url, "")
    with pytest.raises(Unreachable) as outage:
        Session(server, "graph", "thread", {}).create()
    assert (outage.value.wait_seconds, len(listener.seen)) == (120, 1)
    with pytest.raises(Unreachable):  # A “no” would have the poll pass a paused thread by.
        server.stops_after_a_node("graph")


def test_an_outage_is_not_taken_for_a_graph_without_breakpoints(listener):
    listener.status = 503
    with pytest.raises(Unreachable, match="answered 503"):
        AgentServer(listener.url, "").stops_after_a_node("graph")
