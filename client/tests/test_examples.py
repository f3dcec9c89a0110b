"""Each adapter's documented example, taken from its page and run against the real framework."""

import pytest

DECISIONS = {"approve": "Paid Acme 80", "edit": "Paid Acme 25", "reject": "I checked."}
SCRIPTS = {
    "function.md": "pay.py",
    "openai-agents.md": "openai_example.py",
    "pydantic-ai.md": "pydantic_example.py",
}


def decide(desk, kind):
    review = desk.next_review()
    args = review["action"]["args"]
    edited = args | {"amount": "25.00" if isinstance(args["amount"], str) else 25}
    return desk.decide(kind, review, **{"args": edited} if kind == "edit" else {})


@pytest.mark.parametrize("kind", DECISIONS)
@pytest.mark.parametrize("page", SCRIPTS)
def test_a_tool_runs_as_decided_and_is_reported(desk, examples, page, kind):
    examples.save(f"how-to/external/{page}")
    script = examples.start(SCRIPTS[page])
    decide(desk, kind)

    output, _ = script.communicate(timeout=60)
    assert script.returncode == 0
    assert DECISIONS[kind] in output
    assert ("Paid Acme" in output) == (kind != "reject")
    assert desk.reports() == ([] if kind == "reject" else ["effect", "ran"])
    assert desk.threads() == [("finished", "")]


@pytest.mark.parametrize("kind", DECISIONS)
def test_a_service_that_has_restarted_resumes_its_thread_as_decided(desk, examples, checkpoints_url, kind):
    examples.save("how-to/external/langgraph.md")
    first = examples.start("service.py", CHECKPOINTS_URL=checkpoints_url)
    assert first.communicate("Acme\n", timeout=60)[0] == ""
    decide(desk, kind)

    second = examples.start("service.py", CHECKPOINTS_URL=checkpoints_url)
    desk.until(("finished", ""))

    output, _ = second.communicate(timeout=60)
    assert DECISIONS[kind] in output
    assert output.count("Paid Acme") == (kind != "reject")
    assert desk.reports() == ["not_done" if kind == "reject" else "ran"]


def test_the_clients_own_example_gets_its_response(desk, examples):
    examples.save("reference/client.md")
    script = examples.start("ask.py")
    desk.decide("respond", message="It is on its way.")

    assert script.communicate(timeout=60)[0] == "It is on its way.\n"
    assert desk.reports() == ["ran"]
