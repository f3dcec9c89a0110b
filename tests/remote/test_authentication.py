"""A real Agent Server with authentication of its own."""

import json

import pytest

from reviews.domain.errors import Invalid
from reviews.runtime.server_keys import ServerKey

from .conftest import Connection
from .dev_server import DevServer

pytestmark = pytest.mark.xdist_group("remote")

AUTH = """
from langgraph_sdk import Auth

auth = Auth()

@auth.authenticate
async def authenticate(headers: dict):
    if headers.get(b"authorization") != b"Bearer open-sesame" and headers.get(b"x-shop-pass") != b"open-sesame":
        raise Auth.exceptions.HTTPException(status_code=401)
    return {"identity": "reviews"}
"""


@pytest.fixture
def guarded(running_server, tmp_path):
    server = DevServer(tmp_path)
    (tmp_path / "auth.py").write_text(AUTH)
    config = {"dependencies": ["."], "graphs": {"payment": "./counted.py:payment"}, "auth": {"path": "./auth.py:auth"}}
    (tmp_path / "langgraph.json").write_text(json.dumps(config))
    server.http.headers["x-shop-pass"] = "open-sesame"
    with server.running():
        yield server


def test_a_bearer_token_or_a_header_of_its_own_carries_a_decision(world, guarded, settings, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame")
    settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse(f"SHOP_TOKEN={guarded.url}")]
    with pytest.raises(Invalid, match=r"answered 401\. Check its API key, and the header"):
        Connection(world, guarded.url, "SHOP_TOKEN")

    for header in ("bearer", "X-Shop-Pass"):
        settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse(f"SHOP_TOKEN:{header}={guarded.url}")]
        remote = Connection(world, guarded.url, "SHOP_TOKEN")
        (thread,) = remote.start("payment", header)
        remote.answer(thread, "yes")
        assert remote.poll().failures == 0
        assert guarded.effects(header) == ["paid yes"]
