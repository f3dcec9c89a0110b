"""The review screen's form, posted as a browser would, through to what the graph receives."""

from datetime import date
from decimal import Decimal
from html.parser import HTMLParser
from typing import Literal
from urllib.parse import urlencode

import pytest
from django.urls import reverse
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from tests.graphs.outside import chain


class Inputs(HTMLParser):
    """What a page's controls would send as they stand."""

    def __init__(self, html):
        super().__init__()
        self.sent, self.invalid, self._select, self._textarea = {}, [], None, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if "aria-invalid" in attrs:
            self.invalid.append(name)
        if tag == "input" and (attrs.get("type") not in ("radio", "checkbox") or "checked" in attrs):
            self.sent.setdefault(name, []).append(attrs.get("value", ""))
        elif tag == "select":
            self._select, self.sent[name] = name, [""]
        elif tag == "option" and "selected" in attrs:
            self.sent[self._select] = [attrs["value"]]
        self._textarea = name if tag == "textarea" else None

    def handle_data(self, data):
        if self._textarea:
            self.sent[self._textarea], self._textarea = [data.removeprefix("\n").replace("\n", "\r\n")], None


class Screen:
    def __init__(self, world, node):
        world.host("form", chain(node))
        self.world, self.thread = world, world.start("form")
        self.review, self.browser = world.review(self.thread), world.browser(world.reviewer)
        world.claim(self.review)
        self.page = self.browser.get(self.review.get_absolute_url())

    def post(self, typed, intent="decide"):
        checks = {f"checklist.{check.id}": "yes" for check in self.review.snapshot.checklist}
        body = urlencode(Inputs(self.page.text).sent | checks | typed | {"intent": intent}, doseq=True)
        url = reverse("submit", args=[self.review.pk])
        self.page = self.browser.post(url, body, "application/x-www-form-urlencoded", follow=True)
        return self.page

    def received(self):
        thread = self.world.work(self.thread)
        return thread.values["log"][0] if thread.status == "finished" else None


class Payee(BaseModel):
    name: str
    country: str = "GB"


class Plan(BaseModel):
    verdict: Literal["extend", "close"]
    months: int = Field(ge=1, le=24)
    rate: float = Field(multiple_of=0.01)
    fee: Decimal
    notify: bool
    starts: date
    channels: set[Literal["post", "email"]]
    days: list[int] = Field(max_length=3)
    payee: Payee
    guarantor: Payee | None = None
    extras: dict[str, int] = {}
    remark: str = ""


def ask_for_plan(state):
    return {"log": [interrupt("Which plan?", response_schema=Plan).model_dump(mode="json")]}


PLAN = {
    "value.verdict": "extend",
    "value.months": " 12 ",
    "value.rate": "19.99",
    "value.fee": "£1,250.5",
    "value.notify": "false",
    "value.starts": "2031-01-31",
    "value.channels": "email",
    "value.days.0": "1",
    "value.payee.name": "Zoë",
    "value.extras": '{"cards": 2}',
}


def test_a_typed_answer_with_every_kind_of_field_reaches_the_graph(world):
    screen = Screen(world, ask_for_plan)
    assert "value.days.1" in Inputs(screen.post(PLAN, intent="save").text).sent
    screen.post({"value.days.1": "15"})
    assert screen.received() == {
        "verdict": "extend",
        "months": 12,
        "rate": 19.99,
        "fee": "1250.5",
        "notify": False,
        "starts": "2031-01-31",
        "channels": ["email"],
        "days": [1, 15],
        "payee": {"name": "Zoë", "country": "GB"},
        "guarantor": None,
        "extras": {"cards": 2},
        "remark": "",
    }


def test_every_fault_is_marked_at_once_and_the_input_is_kept(world):
    screen = Screen(world, ask_for_plan)
    wrong = {"value.months": "25", "value.fee": "1.250", "value.notify": "", "value.guarantor.country": "FR"}
    page = screen.post(PLAN | wrong)
    inputs = Inputs(page.text)
    assert inputs.invalid == ["value.months", "value.fee", "value.notify", "value.guarantor.name"]
    assert "Fee: “1.250” is ambiguous" in page.text
    assert (inputs.sent["value.fee"], inputs.sent["value.channels"]) == (["1.250"], ["email"])
    assert (page.status_code // 100, screen.received()) == (4, None)


def proposing(args):
    def propose(state):
        config = {"allow_accept": True, "allow_edit": True}
        (answer,) = interrupt({"action_request": {"action": "pay", "args": args}, "config": config})
        sent = answer["args"]["args"]
        return {"log": [{key: repr(value) for key, value in sent.items() if value != args[key]}]}

    return propose


ARGS = {
    "amount": Decimal("80.00"),
    "count": 2,
    "urgent": True,
    "note": "\nTwo\r\nlines\0",
    "on": [date(2031, 1, 1), date(2031, 2, 1)],
    "payee": {"sort.code": "01-02", "alias": None},
}
EDIT = {"type": "edit", "message.edit": "Checked the invoice."}


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ({"args.amount": "£1,250.5"}, {"amount": Decimal("1250.5")}),
        ({"args.count": "3", "args.urgent": "false"}, {"count": 3, "urgent": False}),
        ({"args.on.0": "", "args.on.2": "2031-03-01"}, {"on": [date(2031, 2, 1), date(2031, 3, 1)]}),
        ({"args.payee.sort%2Ecode": "03-04"}, {"payee": {"sort.code": "03-04", "alias": None}}),
    ],
)
def test_an_edit_changes_only_what_was_typed(world, typed, changed):
    screen = Screen(world, proposing(ARGS))
    screen.post(EDIT | typed)
    assert screen.received() == {key: repr(value) for key, value in changed.items()}


def test_an_untouched_edit_is_refused(world):
    screen = Screen(world, proposing(ARGS))
    assert "Nothing has changed" in screen.post(EDIT).text
    assert screen.received() is None


def test_a_fault_stays_on_its_row_when_an_earlier_row_is_cleared(world):
    page = Screen(world, proposing(ARGS)).post(EDIT | {"args.on.0": "", "args.on.1": "soon"})
    assert Inputs(page.text).invalid == ["args.on.1"]


@pytest.mark.parametrize("bulk", ["é" * 400_000, [list(range(45))] * 45], ids=["bytes", "fields"])
def test_an_action_too_large_to_post_back_can_still_be_decided(world, bulk):
    screen = Screen(world, proposing({"bulk": bulk, "count": 2}))
    assert "Bulk is too large to edit here" in screen.page.text
    screen.post(EDIT | {"args.count": "3"})
    assert screen.received() == {"count": "3"}


def test_json_is_not_sent_as_text_by_mistake(world):
    thread = world.start("own_format")
    review, browser = world.review(thread), world.browser(world.reviewer)
    form = {f"checklist.{check.id}": "yes" for check in review.snapshot.checklist}
    form |= {"claim": world.claim(review).token, "intent": "decide", "message.respond": '{"approve": false}'}
    assert "This looks like JSON" in browser.post(f"/reviews/{review.pk}/submit/", form).text
    browser.post(f"/reviews/{review.pk}/submit/", form | {"format": "json"})
    assert world.work(thread).values["log"] == [{"approve": False}]
