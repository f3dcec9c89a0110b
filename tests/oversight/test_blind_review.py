import pytest
from django.utils import timezone

from reviews.models import BlindView, Receipt
from reviews.quality.queries import figures
from reviews.quality.recount import recount

from ..payer import ask_to_pay, host_payer
from ..probing import answer, claim_next, set_team
from ..world import refund_thread

# The title, the reason, the agent's reasoning, the action and what approving would do.
OF_THE_PROPOSAL = ("Refund a duplicate", "was overpaid", "is owed back", '"refund"', "is paid into", "Diagnosis")


def agreement(world):
    recount(now=timezone.now())
    return figures.agreement(figures.figures_in(figures.Scope(), world.manager, timezone.now()))


@pytest.fixture
def held(bank):
    refund_thread(bank)
    set_team(blind_percent=100)
    return claim_next(bank.reviewer)


def leaks(*replies):
    return [text for reply in replies for text in OF_THE_PROPOSAL if text in reply.text]


def test_nothing_of_the_proposal_is_sent_until_the_reviewer_has_given_their_view(bank, held):
    browser, api, at = bank.browser(bank.reviewer), bank.api(bank.reviewer), f"reviews/{held.review_id}/"
    token, checks = {"claim": str(held.token)}, {"customer": "yes", "records": "yes", "amount": "yes"}
    edit = token | {"intent": "decide", "type": "edit", "args.amount": "1"}
    refusals = [
        api.post(f"{at}decision/", token | {"type": "approve", "checklist": checks}),
        api.post(f"{at}hand-over/", token | {"person": bank.other_reviewer.username, "message": "Yours"}),
        browser.post(f"/{at}submit/", edit),
    ]
    replies = [
        page := browser.get(f"/{at}"),
        shown := api.get(at),
        browser.get(f"/{at}", headers={"hx-request": "true"}),
        browser.post(f"/{at}draft/", edit),
        browser.get("/queue/"),
        browser.get("/queue/", {"search": "duplicate"}),
        api.get("reviews/"),
        api.post(f"{at}comments/", {"message": "Hm"}),
        api.post(f"{at}release/", token),
        browser.get(f"/{at}"),
        again := api.post(f"{at}claim/"),
    ]
    assert [reply.status_code for reply in refusals] == [409, 409, 400]
    assert (leaks(*refusals, *replies), "Charges and refunds" in page.text) == ([], True)
    assert {key: shown.json()[key] for key in ("blind", "action", "amount", "allowed", "risk")} == {
        "blind": True,
        "action": None,
        "amount": None,
        "allowed": [],
        "risk": "unrated",
    }
    assert leaks(bank.api(bank.other_reviewer).get(at))

    token = {"claim": again.json()["claim"]["token"]}
    seen = api.post(f"{at}view/", token | {"view": "grant", "amount": "£80"})
    assert (seen.json()["blind"], set(leaks(seen, browser.get(f"/{at}")))) == (False, set(OF_THE_PROPOSAL))
    assert api.post(f"{at}view/", token | {"view": "refuse"}).status_code == 409
    assert api.post(f"{at}decision/", token | {"type": "approve", "checklist": checks}).status_code == 201


@pytest.mark.parametrize(
    ("form", "agrees"),
    [
        ({"view": "grant"}, True),
        ({"view": "grant", "amount": "80"}, True),
        ({"view": "grant", "amount": "160"}, False),
        ({"view": "refuse", "amount": "nonsense"}, False),
        ({"view": "unsure"}, None),
    ],
)
@pytest.mark.slow
def test_blind_agreement_is_reported_beside_ordinary_agreement(bank, held, form, agrees):
    page, given = f"/reviews/{held.review_id}/submit/", {"claim": held.token, "intent": "view", "note_view": "Mine"}
    browser = bank.browser(bank.reviewer)
    for fault, cause in (({}, "Choose what you would do"), ({"view": "grant", "amount": "1.250"}, "1.250")):
        refused = browser.post(page, given | fault)
        assert (refused.status_code, cause in refused.text, ">Mine<" in refused.text) == (400, True, True)
    assert "Before you saw the proposal" in browser.post(page, given | form, follow=True).text
    answer(bank, held, "approve")
    bank.decide(bank.review(refund_thread(bank, "Invoice 4488 was charged twice", "CUS-0000002")), "reject")

    found = agreement(bank)
    assert (found.blind.count, found.blind.total, found.unsure) == (agrees is True, agrees is not None, agrees is None)
    assert (found.not_blind.count, found.not_blind.total, found.swayed.count) == (0, 1, agrees is False)
    assert Receipt.objects.get(kind="opinion").content["message"] == "Mine"


def test_a_review_is_not_blind_with_nothing_else_to_go_by_or_for_a_manager(bank):
    host_payer(bank)
    set_team(blind_percent=100)
    ask_to_pay(bank, "5.00")
    assert claim_next(bank.reviewer)
    refund_thread(bank)
    assert claim_next(bank.manager)
    assert not BlindView.objects.exists()


def test_a_view_counts_even_if_its_reviewer_then_escalates(bank, held):
    api, at, token = bank.api(bank.reviewer), f"reviews/{held.review_id}/", {"claim": str(held.token)}
    api.post(f"{at}view/", token | {"view": "refuse"})
    api.post(f"{at}escalate/", token)
    bank.decide(held.review, "approve", by=bank.manager)
    assert str(agreement(bank).blind) == "0 of 1 (0%)"


def test_a_held_blind_review_is_in_its_reviewers_list_and_no_filter_tells_anything_of_it(bank, held):
    browser, link = bank.browser(bank.reviewer), f'href="/reviews/{held.review_id}/"'
    page = browser.get("/queue/").text
    assert (page.count(link), "Blind review" in page, str(held.review) in page, "£80" in page) == (1, True, True, False)
    for risk in ("low", "medium", "high"):
        assert link not in browser.get("/queue/", {"risk": risk}).text
    others = bank.browser(bank.other_reviewer).get("/queue/").text
    assert ("Blind review" in others, "reviewer1 · " in others) == (False, True)
