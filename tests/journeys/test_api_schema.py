"""schemathesis against the running API, in each role that it has routes for."""

import os
import re
import subprocess
import sys

import pytest

from benchmarks.stack import Stack

from .conftest import CONFIG

pytestmark = pytest.mark.xdist_group("schema")

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "10")
ROUTES = {
    "service": "/(threads|requests)/",
    "manager": "/(reviews|stops)/",
    "auditor": "/(receipts|audit-pack|tree-head|overrides)/",
}
# Or else it would see little but refusals.
REAL_VALUES = """
[[operations]]
include-path-regex = "/(events|cancel)/"
parameters = {{ "path.id" = "{ended}" }}
[[operations]]
include-path-regex = "/threads/([^/]*/(input/)?)?$"
parameters = {{ "path.id" = "{thread}", "body.agent" = "inbox" }}
[[operations]]
include-path-regex = "/requests/"
parameters = {{ "path.id" = "{request}", "body.agent" = "payments" }}
[[operations]]
include-path-regex = "/reviews/"
parameters = {{ "path.id" = "{review}", "body.claim" = "{claim}" }}
"""


@pytest.fixture(scope="module")
def stack():
    with Stack("--config", CONFIG) as started:
        yield started.start()


@pytest.mark.parametrize("role", ROUTES)
def test_no_request_gets_a_server_error_or_a_reply_that_the_schema_does_not_describe(stack, role):
    thread = stack.api("service", "service").start("inbox", {"log": []})
    (review,) = stack.api("manager", "manager").reviews(thread)
    token = stack.api(role, role).token
    claim = stack.api("manager").post(f"reviews/{review['id']}/claim/").json()["claim"]["token"]
    ended = stack.api("service").start("inbox", {"log": []})  # Its event stream ends at once.
    stack.api("service").post(f"threads/{ended}/cancel/")
    request = stack.api("service").post("requests/", {"agent": "payments", "key": role, "payload": "Go?"}).json()
    stack.api("service").post(f"requests/{request['id']}/withdraw/")  # So that no read of it waits.
    config = REAL_VALUES.format(request=request["id"], ended=ended, thread=thread, review=review["id"], claim=claim)
    (stack.folder / "schemathesis.toml").write_text(config)
    options = ["--checks", CHECKS, "--max-examples", EXAMPLES, "--seed", "1", "--generation-database", "none"]
    options += ["--include-path-regex", ROUTES[role], "--header", f"Authorization: Bearer {token}"]
    options += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all", "--request-timeout", "60"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/api/v1/schema/", *options]
    result = subprocess.run(
        command, cwd=stack.folder, env=stack.env | {"NO_PROXY": "*"}, capture_output=True, text=True, check=False
    )
    print(*(line[:300] for line in result.stdout.splitlines()[-150:]), result.stderr[-2000:], sep="\n")

    assert (result.returncode, " passed" in result.stdout) == (0, True)
    assert "Traceback" not in stack.output


def test_every_route_is_tried_in_some_role(stack):
    paths = stack.request("/api/v1/schema/").json()["paths"]
    assert [path for path in paths if not re.search("|".join(ROUTES.values()), path)] == []
