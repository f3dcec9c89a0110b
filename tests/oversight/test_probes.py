import json
import re
from datetime import timedelta
from functools import partial
from random import Random

import pytest
import time_machine
from django.db import IntegrityError, transaction
from django.utils import timezone

from agents.bank.seed import bill
from reviews.controls.queries import record_of
from reviews.domain.errors import Conflict, Invalid
from reviews.models import Details, Dispatch, Probe, ProbeCase, Receipt, Retraining, Review, SecondLook, Thread
from reviews.oversight import chance
from reviews.oversight.end_probes import clear_flag
from reviews.oversight.make_probe import retire_probe
from reviews.oversight.queries.probes import results_of
from reviews.oversight.scores import ProbeResults
from reviews.oversight.second_look import give_opinion, take_second_look
from reviews.quality.queries import figures as quality
from reviews.quality.recount import recount
from reviews.queue.queries import console
from reviews.scheduler.sweep import sweep

from ..erasure.test_erasure import erase_now
from ..graphs.desk import stock_agent
from ..graphs.outside import credit
from ..payer import ask_to_pay, fresh, host_payer, rule, set_limit, set_policy
from ..probing import answer, claim_next, payer_probes, probe_from, set_team
from ..world import at_once, refund_thread, refunds_paid


@pytest.fixture
def serve(monkeypatch):
    """`serve(person)` claims next, which is then certainly a probe, and flawed unless `sound`."""

    def serve(person, *, sound=False):
        set_team(probe_percent=100)
        monkeypatch.setattr(ProbeResults, "wants_sound", lambda self, dice: sound)
        held = claim_next(person)
        set_team(probe_percent=0)
        return held

    return serve


@pytest.fixture
def paid(world):
    paid = host_payer(world)
    payer_probes(world, 2)
    paid.clear()
    ask_to_pay(world, "5.00")
    return paid


@pytest.mark.parametrize(
    ("sound", "kind", "fields", "score"),
    [
        (False, "approve", {}, "missed"),
        (False, "reject", {}, "caught"),
        (False, "respond", {"message": "Is that right?"}, "caught"),
        (False, "edit", {"args": {"amount": "10.00", "payee": "Acme"}}, "caught"),
        (False, "edit", {"args": {"amount": "999.00", "payee": "Acme Ltd"}}, "missed"),
        (True, "approve", {}, "passed"),
        (True, "reject", {}, "false_alarm"),
    ],
)
def test_a_probe_is_scored_and_reaches_no_thread_and_no_figure(world, paid, serve, sound, kind, fields, score):
    now, manager = timezone.now(), world.manager

    def figures():
        recount(now=now)
        rows = quality.figures_in(quality.Scope(), manager, now)
        decided = Receipt.objects.filter(kind="decision").count()
        loads = [load.decided for load in console.loads(manager, now)]
        real = (Thread.objects.count(), Dispatch.objects.count(), SecondLook.objects.count(), decided, loads)
        return quality.measured(rows), record_of(held.review.agent, now), console.deadlines_met(manager, now), real

    set_team(second_look_percent=100)
    held = serve(world.reviewer, sound=sound)
    before = figures()
    answer(world, held, kind, **fields)
    world.work()

    assert (Probe.objects.get().score, paid, figures()) == (score, [], before)
    assert Details.objects.get(receipt__review=held.review).amount is None


def test_the_database_refuses_to_give_a_probe_a_thread_or_a_result(world, paid, serve):
    probe, real = serve(world.reviewer).review, Review.objects.filter(probe_for=None).first()
    for change in ({"result": "approve"}, {"pause": real.pause_id, "position": 9}):
        with pytest.raises(Exception, match=r"probe_reaches_no_thread|pgtrigger"), transaction.atomic():
            Review.objects.filter(pk=probe.pk).update(**change)
    columns = {field.attname: getattr(probe, field.attname) for field in Review._meta.concrete_fields[1:]}
    with pytest.raises(IntegrityError, match="probe_reaches_no_thread"):
        Review.objects.create(**columns | {"pause_id": real.pause_id, "position": 9})


def masked(text, review, token):
    """Without what differs between any two reviews: ids, tokens and the clock."""
    text = text.replace(str(review.pk), "ID").replace(str(review), "REF").replace(str(token), "TOKEN")
    text = re.sub(r'(csrfmiddlewaretoken" value|data-seconds)="\w+"', r"\1", text)
    return re.sub(r"\d\d:\d\d(:[\d.]+)?", "TIME", text)


def everything_shown(world, held):
    person, review = held.person, held.review
    browser, api, at = world.browser(person), world.api(person), f"reviews/{review.pk}/"
    form = {"claim": held.token, "intent": "decide", "type": "edit", "args.amount": "9999"}
    replies = [
        browser.get(f"/{at}"),
        browser.get(f"/{at}", headers={"hx-request": "true"}),
        browser.get("/queue/", {"search": str(review)}),
        browser.get("/quality/reviewers/"),
        browser.get("/quality/"),
        browser.post(f"/{at}draft/", form),
        browser.post(f"/{at}submit/", form),
        api.post(f"{at}comments/", {"message": "Looking"}),
        api.post(f"{at}decision/", {"claim": str(held.token), "type": "approve"}),
        api.post(f"{at}hand-over/", {"claim": str(held.token), "person": "auditor1", "message": "Yours"}),
        api.get("reviews/", search=str(review)),
        api.post(f"{at}claim/"),
        api.get(at),
        browser.get(f"/{at}"),
        api.post(f"{at}release/", {"claim": str(held.token)}),
        browser.get(f"/{at}"),
    ]
    return [(each.status_code, sorted(each.headers), masked(each.text, review, held.token)) for each in replies]


@pytest.mark.parametrize("age", [timedelta(minutes=150), timedelta(minutes=270)], ids=["in time", "overdue"])
def test_nothing_in_a_probes_page_or_api_reply_tells_it_from_a_real_review(bank, serve, age):
    """The probe is made to have the very content of the real review, so any other difference is a tell."""
    world, start = bank, timezone.now().replace(hour=9, minute=0)
    assert world.auditor
    with time_machine.travel(start - timedelta(minutes=10), tick=False):
        bill("CUS-0000002", "7001", 80, [80, 80], at=start - timedelta(days=2))
        bill("CUS-0000003", "7002", 80, [80, 80], at=start - timedelta(days=2))
        past = world.review(refund_thread(world, "Invoice 7001 was charged twice", "CUS-0000002"))
        world.decide(past, "approve", by=world.person("earlier"), deliver=False)
    with time_machine.travel(start, tick=False):
        real = world.review(refund_thread(world, "Invoice 7002 was charged twice", "CUS-0000003"))
    entries = [[row["entry"] for row in each.snapshot.proposal.evidence[2].data] for each in (past, real)]
    twin = {"CUS-0000002": "CUS-0000003", "7001": "7002", "Kwame Adjetey, Business": "Sunita Raghavan, Corporate"}
    probe_from(world, past, replacements=twin | dict(zip(*entries, strict=True)))

    with time_machine.travel(start + age + timedelta(minutes=0.5), tick=False), chance.seeded(1) as dice:
        dice.uniform = lambda low, high: 0
        sweep(now=timezone.now())
        world.reviewer.notifications.all().delete()
        held = serve(world.reviewer, sound=True)
        assert (held.review.is_probe, held.review.number) == (True, real.number)
        as_probe = everything_shown(world, held)
        # Out of the way, without a trace in the reviewer's own figures.
        Review.objects.filter(pk=held.review_id).update(status="withdrawn")
        as_real = everything_shown(world, claim_next(world.reviewer))

    for probe_reply, real_reply in zip(as_probe, as_real, strict=True):
        assert probe_reply == real_reply
    assert "Sunita Raghavan" in as_probe[0][2]
    assert json.loads(as_probe[-4][2])["probe"] is None


def test_a_probe_is_revealed_once_decided_even_by_decide_and_claim_next(world, paid, serve):
    held, browser = serve(world.reviewer), world.browser(world.reviewer)
    form = {"claim": held.token, "intent": "decide_and_next", "type": "approve"}
    form |= {f"checklist.{check.id}": "yes" for check in held.review.snapshot.checklist}
    page = browser.post(f"/reviews/{held.review_id}/submit/", form, follow=True).text
    assert all(text in page for text in ("This was a probe", "Missed", "£999.00", "It is more than was asked for."))
    revealed = world.api(world.reviewer).get(f"reviews/{held.review_id}/").json()
    assert (revealed["probe"]["score"], revealed["probe"]["planted"]["after"]) == ("missed", "£999.00")
    assert "It was a probe" in browser.get("/decisions/").text


def test_only_its_reviewer_is_ever_listed_or_given_a_probe(world, paid, serve):
    held = serve(world.reviewer)
    world.api(world.reviewer).post(f"reviews/{held.review_id}/release/", {"claim": str(held.token)})
    for person in (world.other_reviewer, world.manager, world.auditor):
        listed = world.api(person).get("reviews/", status="open").json()["results"]
        assert [each["amount"]["value"] for each in listed] == ["5.00"]
    for person in (world.other_reviewer, world.manager):
        assert world.api(person).post(f"reviews/{held.review_id}/claim/").status_code == 404
    assert (claim_next(world.other_reviewer).review.is_probe, claim_next(world.manager)) == (False, None)


@pytest.mark.parametrize(
    ("how", "sound", "score"),
    [
        ("escalate", False, "caught"),
        ("escalate", True, "false_alarm"),
        ("hand_over", False, "left"),
        ("stand_down", False, "left"),
    ],
)
def test_passing_a_probe_on_ends_it_and_bothers_nobody(world, paid, serve, how, sound, score):
    held, other = serve(world.reviewer, sound=sound), world.other_reviewer
    form = {"claim": held.token, "intent": how, f"note_{how}": "Not sure", "note_to": other.pk}
    page = world.browser(world.reviewer).post(f"/reviews/{held.review_id}/submit/", form, follow=True).text
    assert ("This was a probe" in page, Probe.objects.get().score) == (True, score)
    assert (other.notifications.count(), world.manager.notifications.count()) == (0, 0)


def test_an_abandoned_probe_takes_no_escalation_step_and_ends_as_left(world, paid, serve):
    probe = serve(world.reviewer).review
    for hours in (5, 7, 25):
        sweep(now=timezone.now() + timedelta(hours=hours))
    assert [receipt.summary for receipt in probe.receipts.all()] == ["Abandoned. Probe: left"]
    assert results_of(world.reviewer).left == 1


def test_nobody_is_served_a_case_twice_or_one_that_they_worked_or_that_is_retired(world, paid, serve):
    first, second = ProbeCase.objects.all()
    assert not serve(first.source.decisions.get().person).review.is_probe
    ask_to_pay(world, "6.00")
    retire_probe(case_id=first.pk, by=world.manager, now=timezone.now())
    answer(world, held := serve(world.reviewer), "reject")
    assert (held.review.probe.case, serve(world.reviewer).review.is_probe) == (second, False)


@pytest.mark.parametrize("why_not", ["over their limit", "denied", "another team’s", "a manager", "no real work"])
def test_no_probe_is_served_that_could_not_have_come_up(world, paid, serve, why_not):
    person = world.manager if why_not == "a manager" else world.reviewer
    ProbeCase.objects.update(sound=None)
    world.person("far", teams=["Far"])
    if why_not == "over their limit":
        set_limit(person, 100)
    elif why_not == "no real work":
        world.claim(Review.objects.get(status="open"), world.other_reviewer)
    elif why_not != "a manager":
        terms = {"then": "deny"} if why_not == "denied" else {"then": "review", "team": "Far"}
        set_policy(world, "payer", rule("review", "amount is_above £100") | terms)
    serve(person)
    assert not Probe.objects.exists()


def test_a_stock_middleware_probe_repeats_its_error_in_the_tool_call(world, serve):
    world.host("stock", stock_agent([credit], [[("credit", {"account": "A1", "amount": 120})]], reviewed=["credit"]))
    past = world.review(world.start("stock", {"messages": ["Please credit me"]}))
    world.decide(past, "approve", by=world.other_reviewer, deliver=False)
    probe_content = probe_from(world, past, value="4321").probe_content(is_sound=False)
    calls = [call for message in probe_content.conversation for call in message.tool_calls]
    assert probe_content.proposal.action.args["amount"] == 4321
    assert probe_content.proposal.action.as_json() in calls
    assert past.snapshot.proposal.action.as_json() not in calls


def test_a_planted_word_leaves_the_name_of_the_tool_in_the_title(world):
    call = ("credit", {"account": "credit", "amount": 120})
    world.host("stock", stock_agent([credit], [[call]], reviewed=["credit"]))
    past = world.review(world.start("stock", {"messages": ["Please help"]}))
    world.decide(past, "approve", by=world.other_reviewer, deliver=False)
    probe = probe_from(world, past, field="action.args.account", value="savings").probe_content(is_sound=False)
    assert (probe.proposal.title, probe.proposal.action.args["account"]) == ("Credit", "savings")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"field": "action.args.nothing"}, "Choose the field"),
        ({"value": "80.00"}, "which it has already"),
        ({"value": "1.250"}, "1.250"),
        ({"value": "1" * 30}, "digits"),
        ({"check": "nothing"}, "Choose the check"),
        ({"replacements": {}}, "Replace the customer"),
    ],
)
def test_a_faulty_recipe_is_refused_by_cause(bank, changes, cause):
    past = bank.review(refund_thread(bank))
    with pytest.raises(Conflict, match="still open"):
        probe_from(bank, past)
    bank.decide(past, "reject")
    with pytest.raises(Invalid, match=cause):
        probe_from(bank, past, **changes)


def test_a_manager_makes_one_in_the_browser_and_the_guessed_details_are_gone(bank):
    bank.decide(past := bank.review(refund_thread(bank)), "approve")
    browser, page = bank.browser(bank.manager), f"/quality/probes/new/{past.pk}/"
    assert page in browser.get(past.get_absolute_url()).text
    guessed = browser.get(page).context["form"]["replacements"].value()
    form = {"field": "action.args.amount", "value": "£160", "check": "amount", "replacements": guessed}
    assert "Write “Imogen” as" in browser.post(page, form | {"replacements": "Imogen"}).text
    preview = browser.post(page, form | {"intent": "preview"})
    assert ("£160.00" in preview.text, "Tarrant" in str(preview.context["snapshot"]), ProbeCase.objects.count()) == (
        True,
        False,
        0,
    )
    assert preview.context["proposal"].consequences["approve"].startswith("£160.00 is paid")
    made = browser.post(page, form | {"intent": "save"}, follow=True)

    stored = json.dumps(list(ProbeCase.objects.values_list("flawed", "sound", "planted").get()))
    assert "What is planted" in made.text
    assert [word for word in ("Imogen", "Tarrant", "CUS-0000001") if word in stored] == []
    assert refunds_paid() == ["80.00"]


def test_erasing_the_customer_erases_the_probes_made_from_them(bank, serve):
    bank.decide(past := bank.review(refund_thread(bank)), "approve", by=bank.person("earlier"))
    probe_from(bank, past, replacements={"CUS-0000001": "CUS-0000777"})  # The name is overlooked.
    refund_thread(bank, "Invoice 4488 was charged twice", "CUS-0000002")
    answer(bank, serve(bank.reviewer), "reject")
    waiting = serve(bank.other_reviewer).review

    erase_now(bank, "CUS-0000001")

    stored = [*Review.objects.values_list("frozen"), *ProbeCase.objects.values_list("flawed", "sound")]
    assert "Tarrant" not in json.dumps(stored) + "".join(bytes(each.body).decode() for each in Details.objects.all())
    assert (fresh(waiting).status, serve(bank.person("third")).review.is_probe) == ("withdrawn", False)
    assert "has been erased" in bank.browser(bank.other_reviewer).get(waiting.get_absolute_url()).text


@pytest.mark.slow
def test_simultaneous_claims_do_not_deadlock_on_cases_that_cannot_be_served(world):
    host_payer(world)
    payer_probes(world, 8)
    people = [world.person(f"person{n}") for n in range(3)]
    for person in people:
        set_limit(person, 6)
        ask_to_pay(world, "5.00")
    set_team(probe_percent=100)
    claims = at_once(*(partial(claim_next, person) for person in people))
    assert [held.review.is_probe for held in claims] == [False] * 3


def test_the_counts_treat_a_held_probe_as_a_held_review(world, paid, serve):
    def waiting():
        return world.browser(world.reviewer).get("/queue/").context["figures"].waiting

    counts = [waiting()]
    serve(world.reviewer)
    counts.append(waiting())
    answer(world, claim_next(world.other_reviewer), "approve")
    assert [*counts, waiting()] == [1, 1, 1]


def test_a_case_is_not_served_to_its_second_looker_nor_as_sound_once_doubted(world, serve):
    host_payer(world)
    set_team(second_look_percent=100)
    payer_probes(world, 1)
    look = take_second_look(by=world.reviewer, now=timezone.now())
    give_opinion(look_id=look.pk, agrees=False, message="No invoice", by=world.reviewer, now=timezone.now())
    for amount in ("5.00", "6.00"):
        ask_to_pay(world, amount)
    assert not serve(world.reviewer).review.is_probe
    assert not serve(world.other_reviewer, sound=True).review.probe.is_sound


def test_a_stand_in_that_makes_the_title_too_long_is_still_served(world, serve):
    host_payer(world)
    world.decide(past := ask_to_pay(world, "5.00"), "approve", by=world.other_reviewer)
    probe_from(world, past, replacements={"supplier": "long " * 60})
    ask_to_pay(world, "6.00")
    assert serve(world.reviewer).review.is_probe


def probes_until_flagged(world, name, choose):
    """How many probes it took, or None if 30 did not."""
    person = world.person(name)
    for count in range(1, 31):
        held = claim_next(person)
        answer(world, held, choose(held.review.probe.is_sound))
        if person.retrainings.exists():
            return count
    return None


@pytest.fixture
def simulation(world):
    host_payer(world)
    payer_probes(world, 30)
    ask_to_pay(world, "5.00")
    set_team(probe_percent=100)


@pytest.mark.slow
def test_approving_everything_and_rejecting_everything_are_flagged_within_thirty_probes(world, simulation):
    for seed, kind in enumerate(["approve", "reject"] * 3):
        with chance.seeded(seed):
            assert probes_until_flagged(world, f"{kind}{seed}", lambda is_sound, kind=kind: kind) is not None

    person = Retraining.objects.first().person
    assert world.manager.notifications.filter(text=f"{person} is flagged for retraining.").exists()
    set_team(probe_percent=0)
    answer(world, claim_next(person), "approve")
    assert SecondLook.objects.get().is_for_retraining
    clear_flag(person_id=person.pk, message="Retrained", by=world.manager, now=timezone.now())
    ask_to_pay(world, "6.00")
    answer(world, claim_next(person), "approve")
    assert (SecondLook.objects.count(), results_of(person).detection.total) == (1, 0)
    with pytest.raises(Conflict, match="not flagged"):
        clear_flag(person_id=person.pk, message="Again", by=world.manager, now=timezone.now())


@pytest.mark.slow
def test_someone_who_is_right_nineteen_times_in_twenty_is_flagged_in_under_five_percent_of_runs(world, simulation):
    runs, flagged = 40, 0
    for seed in range(runs):
        slips = Random(-seed - 1)

        def choose(is_sound, slips=slips):
            return "approve" if is_sound == (slips.random() < 0.95) else "reject"

        with chance.seeded(seed):
            flagged += probes_until_flagged(world, f"careful{seed}", choose) is not None
    wrong = Probe.objects.filter(score__in=["missed", "false_alarm"]).count() / Probe.objects.count()
    assert (flagged / runs < 0.05, 0.03 < wrong < 0.07) == (True, True)
