import json

import pytest

from agents.bank import files
from agents.bank.models import SanctionedName
from agents.copilot.choosing import MAX_TURNS
from agents.copilot.graph import graph

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write

CUSTOMER = "CUS-0000001"
INCREASE = "Raise it by £40,000"
TEAMS = {
    "credit": ["ratios", "exposure", "stress"],
    "compliance": ["sanctions", "customer_checks", "public_office"],
    "product": ["fit", "cost", "consumer_duty"],
}
EVERYONE = [name for team in TEAMS.values() for name in team]


def path(thread):
    return [each["specialist"] for each in thread.values["path"]]


def finding(thread, specialist):
    (found,) = [each for each in thread.values["path"] if each["specialist"] == specialist]
    return found


def supervisors(choose):
    """A model that answers each supervisor with `choose(its members, those that it has heard)`."""

    def reply(request):
        *members, _ = request["response_format"]["json_schema"]["schema"]["properties"]["next"]["enum"]
        return {"next": choose(members, json.loads(request["messages"][1]["content"])["heard"])}

    return reply


def last_first(members, heard):
    return next((each for each in reversed(members) if each not in heard), "finish")


def test_each_team_is_a_subgraph_with_a_supervisor_and_only_credit_leads_to_booking():
    subgraphs = dict(graph.get_subgraphs())
    assert subgraphs.keys() == TEAMS.keys()
    for name, team in subgraphs.items():
        assert into(team, "supervise") == {"__start__", *TEAMS[name]}
        assert all(into(team, specialist) == {"supervise"} for specialist in TEAMS[name])
    assert (into(graph, "book"), into(graph, "remember")) == ({"credit"}, {"report"})


def test_an_increase_is_raised_inside_a_subgraph_with_the_disagreement_and_the_path(bank):
    thread = play(bank, "disagreement")
    evidence = {each.title: each for each in proposal(bank, thread).evidence}
    views = evidence["The teams disagree"]
    assert (thread.waits_at, bank.review(thread).approvals_needed) == (["credit|raise_increase"], 2)
    assert [flag.text for flag in views.flags] == ["Credit supports", "Compliance opposes", "Product has doubts"]
    assert "costs £4,800 a year. Asset finance would cost £3,900." in views.markdown
    assert "Sanctions → Customer checks → Public office" in evidence["The path through the teams"].markdown
    assert path(thread) == EVERYONE
    assert list(proposal(bank, thread).passages) == ["1", "2", "3"]
    assert "refused. Checks first." in decide(bank, thread, "reject", message="Checks first.").values["reply"]
    assert booked() == []


@pytest.mark.parametrize(
    ("message", "heard"),
    [
        ("How do their ratios look?", ["ratios"]),
        ("What is our exposure, and how would they fare in a downturn?", ["exposure", "stress"]),
        ("Is there an open alert?", ["sanctions", "customer_checks"]),
        ("What does it cost them?", ["consumer_duty", "cost"]),
        ("What is the view of compliance?", TEAMS["compliance"]),
        ("How do they stand?", [*EVERYONE[:6], "consumer_duty", "fit", "cost"]),
    ],
)
def test_a_question_goes_to_the_specialists_that_it_concerns(bank, message, heard):
    thread = write(bank, "copilot", 1, message)
    assert (thread.status, path(thread)) == ("finished", heard)
    assert all(each["reason"] in thread.values["reply"] for each in thread.values["path"])


@pytest.mark.parametrize(
    ("file", "facts", "specialist", "stance", "words", "section"),
    [
        (files.FINANCIALS, {"earnings": 200_000}, "ratios", "Opposes", "is 3.80", "3.1"),
        (files.FINANCIALS, {"earnings": 250_000}, "stress", "Has doubts", "is 3.80", "2.3"),
        (files.EXPOSURES, {"loans": 1_810_001}, "exposure", "Opposes", "£2,000,001", "1.2"),
        (files.EXPOSURES, {"overdraft_limit": 79_999}, "exposure", "Has doubts", "new credit memo", "3.1"),
        (files.DILIGENCE, {"months_since_checks": 25}, "customer_checks", "Opposes", "25 months", "3.2"),
        (files.PUBLIC_OFFICE, {"office": "A mayor"}, "public_office", "Opposes", "A mayor", "3.1"),
        (files.SUPPORT, {"need": "Bereaved"}, "consumer_duty", "Has doubts", "Bereaved", "2.1"),
    ],
)
def test_one_specialists_concern_is_its_teams_view(bank, file, facts, specialist, stance, words, section):
    file.amend(CUSTOMER, **facts)
    thread = write(bank, "copilot", 1, INCREASE)
    found = finding(thread, specialist)
    assert (found["stance"], thread.values["opinions"][found["team"]]["stance"]) == (stance, stance)
    assert words in found["reason"]
    assert f"section {section}" in found["source"]["citation"]
    assert "specialists_disagree" in proposal(bank, thread).signals


def test_a_sanctions_match_is_denied(bank):
    SanctionedName.objects.create(listing="TEST-1", name="Tarrant Print")
    thread = write(bank, "copilot", 1, INCREASE)
    assert (thread.status, finding(thread, "sanctions")["stance"], booked()) == ("finished", "Opposes", [])


@pytest.mark.parametrize(
    ("service", "team", "last"),
    [
        ("screening", "compliance", "sanctions"),
        ("diligence", "compliance", "customer_checks"),
        ("public_office", "compliance", "public_office"),
        ("support", "product", "consumer_duty"),
    ],
)
def test_a_specialist_that_cannot_read_its_file_sends_the_case_to_a_person(bank, service, team, last):
    fail(1, service)
    thread = write(bank, "copilot", 1, INCREASE)
    assert (bank.review(thread).why, path(thread)[-1]) == (f"The {team} team cannot say", last)
    assert decide(bank, thread, "respond", message="Ask me tomorrow.").values["reply"] == "Ask me tomorrow."


def test_a_crash_raises_the_limit_once(bank, monkeypatch):
    thread = write(bank, "copilot", 1, "Please increase the overdraft to £190,000.")
    assert "is now £190,000" in crash_after_booking(bank, thread, monkeypatch).values["reply"]
    assert files.EXPOSURES.stored("CUS-0000001")["overdraft_limit"] == 190_000


def test_a_claim_is_remembered_as_a_claim_for_that_customer_alone(bank):
    assert "not verified" in write(bank, "copilot", 1, "She says earnings will increase to £900,000.").values["reply"]
    asked = proposal(bank, write(bank, "copilot", 1, "Raise the limit by £900,000"))
    claims = next(each for each in asked.evidence if "claimed" in each.title)
    assert (claims.kind, claims.data[0]["claim"]) == ("claim", "She says earnings will increase to £900,000.")
    assert "credit_opposes" in asked.signals
    advice = play(bank, "briefing_call").values
    assert (list(advice["opinions"]), advice["claims"]) == (["credit", "compliance"], [])


def test_an_unclear_request_is_asked_about(bank):
    assert "“by” or “to”" in write(bank, "copilot", 1, "Raise the limit a bit").values["reply"]
    assert "already £150,000" in write(bank, "copilot", 1, "Raise the limit to £90,000").values["reply"]
    assert "no company" in write(bank, "copilot", 24, "Any news?").values["reply"]


def test_a_model_chooses_the_order_at_both_levels(bank, model):
    model.replies["Choice"] = supervisors(last_first)
    thread = write(bank, "copilot", 1, INCREASE)
    assert (path(thread), proposal(bank, thread).signals) == (EVERYONE[::-1], ())


def test_a_top_supervisor_that_never_finishes_is_stopped(bank, model):
    model.replies["Choice"] = supervisors(
        lambda members, heard: "product" if "product" in members else last_first(members, heard)
    )
    thread = write(bank, "copilot", 1, INCREASE)
    assert (bank.review(thread).why, thread.values["turns"]) == ("The supervisor used all 6 of its turns", MAX_TURNS)


def test_a_teams_supervisor_that_never_finishes_is_stopped(bank, model):
    model.replies["Choice"] = supervisors(lambda members, heard: members[0])
    thread = write(bank, "copilot", 1, INCREASE)
    assert bank.review(thread).why == "The credit supervisor used all 6 of its turns"
    assert (len(model.requests), thread.values["opinions"]["credit"]["stance"]) == (1 + MAX_TURNS, "Cannot say")


@pytest.mark.parametrize(("instead_of", "choice"), [("compliance", "finish"), ("sanctions", "finish"), ("fit", "book")])
def test_a_model_can_neither_skip_anyone_nor_choose_outside_its_team(bank, model, instead_of, choice):
    def choose(members, heard):
        sound = last_first(members, heard)
        return choice if sound == instead_of else sound

    model.replies["Choice"] = supervisors(choose)
    thread = play(bank, "disagreement")
    assert {"model_failed", "compliance_opposes"} <= set(proposal(bank, thread).signals)
    assert sorted(path(thread)) == sorted(EVERYONE)


@pytest.mark.parametrize(
    ("message", "claims", "signals"),
    [
        ("Raise the overdraft by £40,000, as I mentioned yesterday.", [], ()),
        ("Can you raise their limit by 40k for seasonal stock?", [], ()),
        (
            "She expects £900,000 of orders, so raise it by £40,000.",
            ["She expects £900,000 of orders"],
            ("unread_words",),
        ),
        ("Raise the overdraft by £40,000, but not yet.", [], ("unread_words",)),
    ],
)
def test_a_request_is_told_from_a_claim_and_other_words_are_signalled(bank, message, claims, signals):
    thread = write(bank, "copilot", 1, message)
    asked, said = proposal(bank, thread), [each["said"] for each in thread.values["claims"]]
    assert (asked.action.args["amount"], said, asked.signals) == ("40000.00", claims, signals)


def test_a_sum_and_a_verb_are_not_yet_a_request(bank):
    for message in ("Do not raise the overdraft by £40,000 yet", "Why did we raise the overdraft by £40,000?"):
        assert "proposed no change" in write(bank, "copilot", 1, message).values["reply"]
