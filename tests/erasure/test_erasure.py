from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from langgraph.config import get_store
from langgraph.types import interrupt

from agents.bank.models import Customer as BankCustomer
from reviews.controls import stop
from reviews.domain.errors import Conflict, Invalid
from reviews.erasure import erase as erase_module
from reviews.erasure.customers import Customer
from reviews.erasure.dry_run import plan_erasure
from reviews.erasure.erase import erase
from reviews.erasure.legal_holds import place_hold, release_hold
from reviews.erasure.plans import ErasureRequest, PlanChanged
from reviews.erasure.retention import apply_retention
from reviews.models import ActorType, Details, Receipt, Thread
from reviews.queue import claim, discuss
from reviews.runtime.checkpoints.erasing import count_checkpoints

from ..audits import as_superuser, faults, unzipped, verified
from ..graphs.outside import chain
from ..payer import fresh, throw_stop
from ..world import at_once, refund_thread

ID = "CUS-0000001"


def tables_holding(text):
    """As a dump would show it: each row as text, in which bytes are hex."""
    found = []
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            query = f'SELECT 1 FROM "{table}" AS t WHERE t::text ILIKE %s OR t::text LIKE %s LIMIT 1'
            cursor.execute(query, [f"%{text}%", f"%{text.encode().hex()}%"])
            found += [table] * (bool(cursor.fetchone()) and not table.startswith("sandbox_"))
    return found


def dry_run(world, customer=ID, *names, **options):
    return plan_erasure(request=ErasureRequest(customer=Customer(customer, names), **options), by=world.admin)


def erase_now(world, customer=ID, *names, reason="Request 7", **options):
    request = ErasureRequest(customer=Customer(customer, names), **options)
    shown = [dry_run(world, customer, *names, **options).code]
    return erase(request=request, reason=reason, shown=shown, by=world.admin, now=timezone.now())


@pytest.fixture
def history(bank):
    """A customer with a paid refund, a withdrawn review with a draft, a comment, a memory and an export."""
    name, now = BankCustomer.objects.get(pk=ID).name, timezone.now()
    thread = refund_thread(bank, f"This is {name}. I was charged twice for invoice 4471")
    first = bank.review(thread)
    bank.claim(first)
    claim.save_draft(review_id=first.pk, fields={"message.reject": [name]}, by=bank.reviewer, now=now)
    more = {"customer_id": ID, "message": f"{name} again: invoice 4471 was charged twice"}
    bank.api(bank.service).post(f"threads/{thread.pk}/input/", {"input": more})
    review = bank.review(bank.work(thread))
    discuss.comment(review_id=review.pk, message=f"Rang {name}", by=bank.reviewer, now=now)
    bank.decide(review, "edit", args=review.snapshot.proposal.action.args | {"amount": "5"}, message=name)
    refund_thread(bank, "What is the status of my refund for invoice 4471?")
    b"".join(bank.browser(bank.auditor).post("/receipts/csv/", {"customer": ID}).streaming_content)
    return name, thread, review


def test_after_an_erasure_no_table_holds_the_customer_and_the_log_verifies(bank, history, tmp_path):
    name, thread, _ = history
    other = refund_thread(bank, "Invoice 4488 was charged twice", "CUS-0000002")
    before = {*tables_holding(name), *tables_holding(ID)}
    assert {"checkpoint_blobs", "checkpoint_writes", "store", "reviews_details", "reviews_draft"} <= before
    assert dry_run(bank).counts["thread"] == 2
    assert {*tables_holding(name), *tables_holding(ID)} == before

    erase_now(bank, ID.lower())
    assert [tables_holding(word) for word in (ID, name, name.split()[-1])] == [[], [], []]
    assert faults() == []
    result = verified(unzipped(bank.api(bank.auditor).get("audit-pack/", thread=thread.pk)), tmp_path)
    assert (result.code, result.ids("erased")) == (0, {str(pk) for pk in thread.receipts.values_list("pk", flat=True)})
    bank.decide(bank.review(other), "approve")
    assert fresh(other).status == "finished"


@pytest.mark.slow
def test_what_was_erased_still_opens_and_takes_nothing_new(bank, history):
    _, thread, review = history
    erase_now(bank)
    for person in (bank.reviewer, bank.manager, bank.auditor):
        browser = bank.browser(person)
        for path in (review.get_absolute_url(), review.replaces.get_absolute_url(), thread.get_absolute_url()):
            assert "erased" in browser.get(path).text.lower()
        assert bank.api(person).get("reviews/").json()["results"][0]["evidence"] == []
    assert bank.browser(bank.reviewer).get("/decisions/").status_code == 200
    assert bank.browser(bank.auditor).get(f"/receipts/cases/{review.pk}/").status_code == 200
    assert bank.api(bank.reviewer).post(f"reviews/{review.pk}/comments/", {"message": "Hello"}).status_code == 409
    more = {"input": {"customer_id": ID, "message": "Hello"}}
    assert bank.api(bank.service).post(f"threads/{thread.pk}/input/", more).status_code == 409
    assert erase_now(bank).erased == []


@pytest.mark.slow
def test_a_live_thread_or_a_hold_refuses_it(bank):
    thread, now = refund_thread(bank), timezone.now()
    with pytest.raises(Conflict, match=f"{thread} has not ended"):
        erase_now(bank)
    bank.decide(bank.review(thread), "reject")
    hold = place_hold(customer=Customer(ID.lower()), reason="Litigation", by=bank.admin, now=now)
    with pytest.raises(Conflict, match="legal hold"):
        erase_now(bank)
    assert fresh(thread).values
    release_hold(hold_id=hold.pk, reason="Settled", by=bank.admin, now=now)
    erase_now(bank)
    assert tables_holding(ID) == []


@pytest.mark.slow
def test_the_receipt_names_nobody(bank):
    bank.decide(bank.review(refund_thread(bank)), "reject")
    with pytest.raises(Invalid, match="must not name the customer"):
        erase_now(bank, ID, "Ada Marsh", reason="ada marsh asked")
    erase_now(bank)
    said = Receipt.objects.get(kind="erasure").content
    assert (said["reason"], said["counts"]["thread"], len(said["receipts"])) == ("Request 7", 1, 2)


@pytest.fixture
def scribe(world):
    """`scribe(text, subject)` leaves the text only in a thread's earlier checkpoints, and in the store."""

    def note(state):
        get_store().put(("notes",), str(len(state["log"][0])), {"said": state["log"][0]})

    def forget(state):
        return {"text": "done"}

    world.host("scribe", chain(("hide", lambda state: {"text": "x"}), forget))
    world.host("noter", chain(note))
    return lambda text, subject: world.start("scribe", {"text": text}, subject=subject)


@pytest.mark.slow
def test_mentions_are_reported_and_erased_only_when_asked_and_not_held(world, scribe):
    name = "Zoë O'Neil"
    own, mention, held = scribe("hello", "K-100001"), scribe(f"Pay\n{name}.", "K-2"), scribe(f"pay {name}", "K-3")
    near = [scribe("About K-1000012", "K-4"), scribe(f"{name}son", "K-5")]
    world.start("noter", {"log": [f"Met {name.upper()[:2]}{name[2:]}"]}, subject="K-6")
    place_hold(customer=Customer("K-3"), reason="Litigation", by=world.admin, now=timezone.now())
    switch = throw_stop(world)
    type(switch).objects.update(message=f"{name} complained")

    first = erase_now(world, "K-100001", name)
    assert [each.kind for each in first.left if not each.kept_because] == ["thread", "thread", "store item", "note"]
    assert [each.key for each in first.left if "“K-3”" in each.kept_because] == [held.pk]
    assert [bool(fresh(each).erased_at) for each in (own, mention)] == [True, False]
    erase_now(world, "K-100001", name, with_mentions=True)
    assert [bool(fresh(each).erased_at) for each in (mention, held, *near)] == [True, False, False, False]
    assert not {"store", "reviews_stop"} & set(tables_holding("O'Neil"))


def test_a_short_id_erases_only_what_is_filed_under_it(world, scribe):
    own, unnamed = scribe("hello", "42"), scribe("42", "")
    world.start("question", {"text": "42", "log": []})
    assert erase_now(world, "42", with_mentions=True).counts["thread"] == 1
    assert [bool(fresh(each).erased_at) for each in (own, unnamed)] == [True, False]


@pytest.mark.slow
def test_a_thread_with_no_subject_is_found_by_its_state(world):
    world.host("echo", chain(("ask", lambda state: {"log": [interrupt(f"Call {state['text']}?")]})))
    world.decide(world.review(world.start("echo", {"text": "K-100001"})), "respond", message="yes")
    erase_now(world, "K-100001")
    assert tables_holding("K-100001") == []


@pytest.mark.slow
def test_the_admins_page_erases_only_what_it_has_just_tried(bank, history):
    browser, form = bank.browser(bank.admin), {"customer": ID, "reason": "Request 7", "intent": "erase"}
    tried = browser.post("/admin/reviews/legalhold/", form | {"customer": "CUS-0000002"}).context["plan"].code
    reply = browser.post("/admin/reviews/legalhold/", form | {"plan": tried})
    assert ("This would erase 2 threads" in reply.text, Thread.objects.exclude(erased_at=None).count()) == (True, 0)
    browser.post("/admin/reviews/legalhold/", form | {"plan": reply.context["plan"].code})
    assert tables_holding(ID) == []


@pytest.mark.slow
def test_the_command_has_a_dry_run(bank, history):
    for options, said in (
        (["--dry-run"], "Would erase 2 threads"),
        ([], "Erased 2 threads"),
        ([], "Nothing is stored"),
    ):
        call_command("erase", ID, *options, stdout=(out := StringIO()))
        assert out.getvalue().startswith(said)


@pytest.mark.slow
def test_retention_prunes_then_erases_what_has_ended_and_is_not_held(bank):
    ended, held = refund_thread(bank), refund_thread(bank, "Invoice 4488 was charged twice", "CUS-0000002")
    waiting, now = refund_thread(bank, "Invoice 4490 was charged twice", "CUS-0000003"), timezone.now()
    for thread in (ended, held):
        bank.decide(bank.review(thread), "reject")
    place_hold(customer=Customer("CUS-0000002"), reason="Litigation", by=bank.admin, now=now)

    def kept(days):
        apply_retention(now=now + timedelta(days=days))
        threads = (ended, held, waiting)
        checkpoints = [bool(count_checkpoints([thread.graph_thread_id])) for thread in threads]
        return checkpoints, [Details.objects.filter(receipt__thread=thread).exists() for thread in threads[:2]]

    assert kept(89) == ([True, True, True], [True, True])
    assert kept(91) == kept(2556) == ([False, True, True], [True, True])
    assert "pruned" in bank.browser(bank.manager).get(ended.get_absolute_url()).text
    more = {"input": {"customer_id": ID, "message": "Hello"}}
    assert bank.api(bank.service).post(f"threads/{ended.pk}/input/", more).status_code == 409
    assert kept(2558) == ([False, True, True], [False, True])
    assert (tables_holding(ID), faults()) == ([], [])


def host_echo(world):
    world.host("echo", chain(("echo", lambda state: {"log": ["done"]})))


def test_retention_waits_under_a_restores_stop_so_that_a_lost_hold_can_be_placed_again(world):
    host_echo(world)
    thread, later = world.start("echo"), timezone.now() + timedelta(days=3000)
    switch = stop.stop(agent=None, message="Restored", follows_restore=True, by=ActorType.OPERATOR, now=timezone.now())
    apply_retention(now=later)
    assert (fresh(thread).pruned_at, fresh(thread).erased_at) == (None, None)

    stop.lift(stop_id=switch.pk, message="Checked", by=world.manager, now=timezone.now())
    apply_retention(now=later)
    assert fresh(thread).erased_at is not None


def test_a_hold_covers_a_thread_that_has_the_id_only_in_its_state(world):
    host_echo(world)
    thread, now = world.start("echo", {"text": "K-100001", "log": ["K-200002"]}), timezone.now()
    place_hold(customer=Customer("k-100001"), reason="Litigation", by=world.admin, now=now)
    apply_retention(now=now + timedelta(days=3000))
    with pytest.raises(Conflict, match="legal hold on “k-100001” covers"):
        erase_now(world, "K-200002")
    assert (fresh(thread).pruned_at, fresh(thread).erased_at) == (None, None)


def test_a_hold_covers_a_store_item_whose_key_is_another_customers_id(bank):
    bank.decide(bank.review(refund_thread(bank)), "approve")
    place_hold(customer=Customer("CUS-0000001"), reason="Litigation", by=bank.admin, now=timezone.now())
    found = erase_now(bank, "4471", key_namespaces={f"refunds.duplicates.{ID}"})
    assert (found.erased, [each.kept_because for each in found.left]) == ([], [f"The legal hold on “{ID}” keeps it."])


def test_a_pack_tells_of_no_other_customers_hold(bank):
    bank.decide(bank.review(thread := refund_thread(bank)), "approve")
    place_hold(
        customer=Customer("CUS-0000007"), reason="Fraud inquiry", in_advance=True, by=bank.admin, now=timezone.now()
    )
    files = unzipped(bank.api(bank.auditor).get("audit-pack/", thread=thread.pk))
    assert [name for name, content in files.items() if b"CUS-0000007" in content] == []


def test_erasure_waits_for_a_worker_that_still_holds_the_thread(world):
    host_echo(world)
    thread = world.start("echo", {"text": "Ada Marsh"}, subject="K-100001")
    with world.holding(thread), pytest.raises(Conflict, match="still finishing"):
        erase_now(world, "K-100001")
    erase_now(world, "K-100001")
    assert tables_holding("Ada Marsh") == []


@pytest.mark.slow
def test_a_comment_made_during_an_erasure_is_neither_erased_unseen_nor_missed(bank, monkeypatch):
    bank.decide(review := bank.review(refund_thread(bank)), "approve")
    wipe = erase_module.wipe_threads

    def comment_first(*args, **kwargs):
        at_once(
            lambda: discuss.comment(review_id=review.pk, message="Rang Ada Marsh", by=bank.reviewer, now=timezone.now())
        )
        return wipe(*args, **kwargs)

    monkeypatch.setattr(erase_module, "wipe_threads", comment_first)
    with pytest.raises(PlanChanged):
        erase_now(bank)
    assert fresh(review).frozen
    monkeypatch.setattr(erase_module, "wipe_threads", wipe)
    erase_now(bank)
    assert (review.receipts.filter(kind="comment").count(), tables_holding("Ada Marsh")) == (1, [])


def test_what_outlives_erasure_is_still_true_and_cannot_be_forged(bank):
    thread = refund_thread(bank, idempotency_key="once")
    bank.decide(bank.review(thread), "approve")
    erase_now(bank)
    assert refund_thread(bank, idempotency_key="once").pk == thread.pk
    assert ">Verified<" in bank.browser(bank.reviewer).get("/decisions/").text
    assert faults() == []
    as_superuser("UPDATE reviews_receipt SET result = 'reject' WHERE kind = 'decision'")
    assert "disagree with it: result" in faults()[0]
    sheet = unzipped(bank.api(bank.auditor).get("audit-pack/", thread=thread.pk))["receipts.csv"].decode()
    assert [line.endswith('"altered"') for line in sheet.splitlines() if '"reject"' in line] == [True]
