from datetime import date
from random import Random
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.core.rates import Rate
from reviews.domain.masking import mask_text
from reviews.domain.proposals import Action, Proposal
from reviews.domain.references import ids_with, reference_of
from reviews.domain.routes import Route
from reviews.erasure.personal_details import masked, names_in, replacing, shaped_in
from reviews.oversight.fake_details import fake_details
from reviews.oversight.scores import ProbeResults
from reviews.quality.overrides import Override, judge_proposals, why_not_run
from reviews.rules.terms import Terms
from reviews.rules.thresholds import loosened

from ..payer import rule


def probes_until_flagged(seed, is_right, most=30):
    dice, scores = Random(seed), []
    for count in range(1, most + 1):
        is_sound = ProbeResults.of(scores).wants_sound(dice)
        scores.append([["missed", "caught"], ["false_alarm", "passed"]][is_sound][is_right(is_sound, dice)])
        if ProbeResults.of(scores).shortfall(0.8):
            return count
    return None


@pytest.mark.parametrize("approves", [True, False])
def test_one_answer_to_everything_is_always_flagged_within_thirty_probes(approves):
    counts = {probes_until_flagged(seed, lambda is_sound, dice: is_sound == approves) for seed in range(500)}
    assert None not in counts


@pytest.mark.slow
def test_a_careful_reviewer_is_seldom_flagged_even_over_a_hundred_probes():
    flagged = [probes_until_flagged(seed, lambda is_sound, dice: dice.random() < 0.95, 100) for seed in range(500)]
    assert sum(count is not None for count in flagged) / len(flagged) < 0.02


def test_wilsons_interval_matches_a_published_value():
    """Newcombe (1998) gives 0.2553 to 0.3662 for 81 of 263."""
    assert Rate(81, 263).interval() == pytest.approx((0.2553, 0.3662), abs=5e-5)


@pytest.mark.parametrize(
    ("recent", "baseline", "has_left"),
    [
        ((12, 20), (1, 20), True),
        ((0, 200), (40, 200), True),
        ((5, 20), (20, 200), False),
        ((900, 10_000), (600, 10_000), False),
    ],
)
def test_a_rate_leaves_its_baseline_only_by_enough(recent, baseline, has_left):
    assert Rate(*recent).has_left(Rate(*baseline)) == has_left


@given(st.uuids())
def test_a_reference_finds_its_review_however_it_is_typed(review_id):
    reference = reference_of(review_id)
    for typed in (reference, reference[2:].lower(), f" {reference.replace('0', 'O').replace('1', 'l')} "):
        first, last = ids_with(typed)
        assert first <= review_id <= last
        assert {reference_of(first), reference_of(last)} == {reference}
    assert (ids_with("R-123"), reference_of(UUID(int=0))) == (None, "R-00000000")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to a.b+c@bank.test.", "Write to [email]."),
        ("Use 04-29-09 41880273 instead", "Use [sort code] [account] instead"),
        ("GB29 NWBK 6016 1331 9268 19", "[iban]"),
        ("Card 4111 1111 1111 1111, call 07700 900123", "Card [card], call [phone]"),
        ("At SW1A 1AA, ANNA, not Annabel", "At [postcode], [name], not Annabel"),
        ("£12345678 for invoice 4471 on 2026-12-25, CUS-0000001", None),
    ],
)
def test_details_are_masked_and_nothing_else(text, expected):
    assert mask_text(text, ["Anna"]) == (expected or text)


def test_personal_details_are_guessed_and_get_stand_ins_of_their_shape():
    data = {"customer": "Mei-Ling Chau, Plus plan", "payee": "Acme Ltd", "address": "1 High St", "note": "Pay 41880273"}
    details = [*names_in(data), *shaped_in(data), "CUS-0000002"]
    assert details == ["Mei-Ling", "Chau", "Acme", "1 High St", "41880273", "CUS-0000002"]
    invented = fake_details(details, Random(1))
    assert all(old != new for old, new in invented.items())
    assert (len(invented["41880273"]), invented["CUS-0000002"][:8]) == (8, "CUS-0000")
    assert replacing({"Ann": "Bea", "Bea": "Cy"})("Ann, BEA and Anne") == "Bea, Cy and Anne"


LETTER = "We are sorry to say that we cannot help you with this today."
KINDER = "We have looked again, and are glad to put this right for you."


@pytest.mark.parametrize(
    ("before", "corrected", "now", "agrees"),
    [
        ({"amount": "80.00"}, None, {"amount": 80}, False),
        ({"amount": "80.00"}, None, {"amount": "8.00"}, True),
        ({"amount": 80, "note": LETTER}, None, {"amount": 80, "note": KINDER}, False),
        ({"amount": 80, "note": "As asked"}, None, {"amount": 80, "note": "On request"}, False),
        ({"to": "[name] Ltd"}, None, {"to": "Acme plc"}, True),
        ({"letter": LETTER * 200}, {"letter": LETTER * 200 + KINDER}, {"letter": LETTER * 200 + KINDER}, True),
        ({"letter": LETTER}, None, {"letter": KINDER}, True),
        ({"to": "[account]"}, None, {"to": "41880273"}, False),
        ({"to": "7"}, {"to": "007"}, {"to": "7"}, False),
        ({"amount": 80, "note": LETTER}, {"amount": 8, "note": LETTER}, {"amount": "8.0", "note": KINDER}, True),
        ({"letter": LETTER}, {"letter": KINDER}, {"letter": LETTER + " Sorry."}, False),
        ({"letter": LETTER}, {"letter": KINDER}, {"letter": KINDER + " Thanks."}, True),
    ],
)
def test_a_proposal_agrees_with_a_rejection_or_an_edit(before, corrected, now, agrees):
    correction = {"type": "edit" if corrected else "reject", "args": corrected}
    case = Override(input={}, proposal={"action": {"name": "act", "args": before}}, correction=correction)
    proposal = Proposal(title="t", allowed=["approve"], action=Action(name="act", args=now))
    assert judge_proposals(case, [proposal]).agrees is agrees


@pytest.mark.parametrize(
    ("number", "amount", "expected"),
    [
        (2, "900 GBP", "Anything over £900: review"),
        (0, "90 GBP", "Anything up to £90 at low risk: allow"),
        (0, "90 USD", "Anything up to US$90: allow"),
        (3, "", "Anything at high risk: allow"),
    ],
)
def test_a_higher_threshold_changes_or_adds_one_rule(number, amount, expected):
    rules = [
        rule("allow", "amount is_at_most £50", "risk is low"),
        rule("review", "amount is_above £500"),
        rule("review", "risk is high"),
    ]
    terms = Terms(otherwise=Route(team="t", checklist="c", deadline_minutes=1), rules=rules)
    assert [each.sentence for each in loosened(terms, number, amount) if each not in terms.rules] == [expected]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"payee": "MARTA KOWALSKA"}, {"payee": "[name] [name]"}),
        ({"holder": "Mr J. Smithson"}, {"holder": "Mr J. [name]"}),
        ({"beneficiary": "Nowak, Piotr"}, {"beneficiary": "[name], [name]"}),
        ({"user": "ann lee"}, {"user": "[name] [name]"}),
        ({"customer": {"first": "Zoë", "plan": "Plus"}}, {"customer": {"first": "[name]", "plan": "Plus"}}),
        ({"address": {"line1": "1 High St"}}, {"address": {"line1": "[name]"}}),
        (
            {"title": "Credit file of Avril Norcott", "home": "9 Mill Road"},
            {"title": "Credit file of [name] [name]", "home": "[name]"},
        ),
        ({"zoe@bank.test": 5}, {"[email]": 5}),
        (
            {"payee": "Zoë", "result": '{"text": "Hi\\nZo\\u00eb"}'},
            {"payee": "[name]", "result": '{"text": "Hi\\n[name]"}'},
        ),
        ({"name": "credit", "customer": "CUS-0000001"}, None),
    ],
)
def test_names_are_masked_however_they_are_written(data, expected):
    assert masked(data, names_in(data)) == (expected or data)


def test_a_stand_in_is_a_valid_date_a_whole_address_or_at_another_host():
    born, address, email = fake_details(["1984-03-12", "12 Mill Road, Leeds", "a@tarrant.test"], Random(3)).values()
    assert (1982 <= date.fromisoformat(born).year <= 1986, "Mill" in address, "tarrant" in email) == (
        True,
        False,
        False,
    )


def test_an_evaluation_gives_no_free_pass_for_a_masked_edit_or_for_acting_unasked():
    proposal = {"action": {"name": "pay", "args": {"to": "[name]"}}}
    edit = Override(input={}, proposal=proposal, correction={"type": "edit", "args": {"to": "[name] Ltd"}})
    assert why_not_run(edit).agrees is None
    rejection = Override(input={}, proposal=proposal, correction={"type": "reject"})
    states = [
        {},
        {"receipts": [{"merehaven": 1, "kind": "effect"}]},
        {"messages": [{"type": "tool", "name": "pay", "content": ""}]},
    ]
    assert [judge_proposals(rejection, [], state).agrees for state in states] == [True, False, False]
