"""What every agent must survive: odd messages, a second message, and a worker cut off at any stage."""

from itertools import count

import pytest

from agents.bank.seed import customer_id
from agents.scenarios import CASES
from reviews.models import Alarm, Review
from tests.agents.test_refunds import say
from tests.threads.test_faults import Power, recover

from .sandbox import booked, decide, play, proposal, write

pytestmark = pytest.mark.slow
KEYS = [
    "sound_memo",
    "thin_file",
    "stated_income",
    "two_grievances",
    "disagreement",
    "two_part_question",
    "guaranteed_loan",
]
ODD = [" ", "£0.01", "raise by £9,999,999,999.99", "£5m | [9]\n## Risk <script>", "费用 fee £٣ 🙂", "a fee, £1 " * 199]


@pytest.mark.parametrize("key", KEYS)
def test_odd_messages_end_in_a_reply_or_a_review(bank, key):
    for message in ODD:
        thread = write(bank, CASES[key].agent, CASES[key].customer, message)
        assert thread.status == ("finished" if thread.values["reply"] else "waiting"), (message, thread.cause)
        for review in bank.open_reviews(thread):
            assert bank.browser(bank.reviewer).get(review.get_absolute_url()).status_code == 200


@pytest.mark.parametrize("key", KEYS)
def test_a_second_message_starts_afresh_and_cannot_change_the_customer(bank, key):
    thread = play(bank, key)
    first = proposal(bank, thread).action
    assert proposal(bank, say(bank, thread, CASES[key].message)).action == first
    assert Review.objects.filter(status="withdrawn").count() == 1
    if CASES[key].customer:
        assert "cannot find" in say(bank, thread, CASES[key].message, customer_id=customer_id(1)).values["reply"]


@pytest.mark.parametrize("key", KEYS)
def test_a_cut_at_any_stage_still_books_exactly_once(bank, monkeypatch, key):
    """Every thirteenth moment around a write. Each booking changes the file, so only the counts are compared."""
    power, case = Power(monkeypatch), CASES[key]
    for done, moment in enumerate(count(1, 13), 1):
        power.cut_at(moment)
        thread = write(bank, case.agent, case.customer, case.message)
        recover(bank)
        while reviews := bank.open_reviews(thread):
            by = bank.other_reviewer if reviews[0].approvers else bank.reviewer
            is_question = "approve" not in reviews[0].current.proposal.allowed
            decide(bank, thread, "respond" if is_question else "approve", message="£52,000", by=by)
            recover(bank)
        thread.refresh_from_db()
        assert (thread.status, len(booked()), Alarm.objects.count()) == ("finished", done, 0), moment
        if not power.was_cut:
            break
    assert done > 2
