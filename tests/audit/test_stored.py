"""Reading the log in bulk: that it stays cheap, and says what the models and the RFC say."""

import random

import pytest
from django.db import connection
from django.db.models.signals import post_init
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.audit.log import merkle, stored
from reviews.audit.log.stored import StoredReceipt, read, with_stored
from reviews.audit.log.tree import inclusion_proofs
from reviews.audit.seal import seal
from reviews.models import Leaf, Receipt
from tests.audit.test_merkle import path
from tests.audits import as_superuser, content_of, erase, faults, unzipped, verified, write
from tests.world import refund_thread


def cost_of(step):
    """How many queries the step makes, and how many models it builds."""
    built = []

    def count(sender, **_):
        built.append(sender)

    post_init.connect(count)
    try:
        with CaptureQueriesContext(connection) as queries:
            step()
    finally:
        post_init.disconnect(count)
    return len(queries), len(built)


def grow(receipts, **about):
    for _ in range(receipts):
        write(**about)
    return seal(now=timezone.now())


@pytest.mark.parametrize("step", ["pack", "csv", "self-check"])
def test_more_receipts_cost_no_more_queries_or_models(world, monkeypatch, step):
    monkeypatch.setattr("reviews.audit.pack_files._OTHERS_TOLD", 0)  # The summary reads its few as models.
    api = world.api(world.auditor)
    browser = world.browser(world.auditor)
    run = {
        "pack": lambda: content_of(api.get("audit-pack/", everything="true")),
        "csv": lambda: content_of(browser.post("/receipts/csv/")),
        "self-check": faults,
    }[step]
    grow(5)
    run()
    queries, models = cost_of(run)
    grow(60)
    later_queries, later_models = cost_of(run)
    assert later_queries <= queries + 2
    assert later_models <= models + 5


def test_neighbours_share_the_work_of_their_proofs(world, monkeypatch):
    size = grow(64).size
    leaves = dict(Leaf.objects.values_list("index", "hashes"))
    asked = []
    sibling_span = merkle.sibling_span
    monkeypatch.setattr(merkle, "sibling_span", lambda *place: asked.append(place) or sibling_span(*place))
    assert cost_of(lambda: inclusion_proofs(leaves, size)) == (0, 0)
    assert size <= len(asked) < 3 * size


def test_the_proofs_of_any_leaves_are_the_rfcs(world):
    grow(20)
    bodies = list(Receipt.objects.order_by("leaf__index").values_list("body", flat=True))
    hashes = dict(Leaf.objects.values_list("index", "hashes"))
    draw = random.Random(1)
    for size in range(len(bodies) + 1):
        for count in (0, min(1, size), size // 2, size):
            leaves = {index: hashes[index] for index in draw.sample(range(size), count)}
            assert inclusion_proofs(leaves, size) == {index: path(index, bodies[:size]) for index in leaves}


def test_a_pack_of_many_batches_verifies(world, monkeypatch, tmp_path):
    monkeypatch.setattr(stored, "BATCH", 3)
    grow(20)
    result = verified(unzipped(world.api(world.auditor).get("audit-pack/", everything="true")), tmp_path)
    assert result.code == 0
    assert result.ids("verified") == {str(receipt.pk) for receipt in Receipt.objects.all()}


def test_a_flat_row_says_what_the_model_says_of_sound_erased_and_damaged_details(bank):
    thread = refund_thread(bank)
    bank.decide(bank.review(thread), "approve")
    erase(thread)
    write("Paid £5 😀", {"amounts": [1e21, 0.1, 2**53 - 1]})
    for damage in (b"", b"\xff", b"[1]", b"null", b'{"summary": 1}'):
        as_superuser("UPDATE reviews_details SET body = %(body)s WHERE receipt_id = %(id)s", body=damage, id=write().pk)
    as_superuser("DELETE FROM reviews_details WHERE receipt_id = %(id)s", id=write().pk)
    rows = Receipt.objects.order_by("sequence")
    for flat, model in zip(read(rows), with_stored(rows), strict=True):
        assert flat == StoredReceipt.of(model)
        assert flat.summary == model.summary
        assert flat.content() == (model.content or {})
