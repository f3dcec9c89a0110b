"""Where each value came from."""

import json
import time

import pytest

from reviews.domain.displays import ActionDisplay
from reviews.domain.messages import Message
from reviews.domain.proposals import Action, Proposal
from reviews.evidence.marks import marks_of
from reviews.evidence.sources import sources_in

from ..graphs.desk import IBAN_ON_RECORD, NEW_IBAN, PAYMENT, paying
from ..payer import fresh, set_policy

OLD, NEW = IBAN_ON_RECORD, NEW_IBAN


def result(name, value, **fields):
    return Message(type="tool", name=name, content=value if isinstance(value, str) else json.dumps(value), **fields)


def marked(args, *conversation):
    proposal = Proposal(title="Pay", allowed=["approve"], action=Action(name="pay", args=args))
    return [
        (each.argument, each.kind, each.other) for each in marks_of(proposal, ActionDisplay(), sources_in(conversation))
    ]


def test_a_swapped_iban_and_a_raised_total_are_marked_and_each_mark_links_to_its_field(world):
    world.host("desk", paying())
    review = world.review(world.start("desk", {"messages": ["openai"]}), "Pay")
    assert {(each.argument, each.kind, each.at, each.other) for each in review.snapshot.marks} == {
        ("supplier", "same", "supplier.name", None),
        ("invoice_number", "nowhere", "", None),
        ("iban", "differs", "supplier.iban", OLD),
        ("total_eur", "differs", "total_eur", 4020.0),
    }
    page = world.browser(world.reviewer).get(review.get_absolute_url()).text
    for value in ("NL91 ABNA 0417 1643 00", "€4,020.00"):
        anchor = page.partition(f"</a> has <bdi>{value}")[0].rpartition('href="#')[2].partition('"')[0]
        assert f'id="{anchor}" tabindex="-1">{value}<' in page


def test_the_next_approver_sees_the_marks_of_the_edit_and_the_first_ones_stay_frozen(world):
    world.host("desk", paying(email=None))
    set_policy(world, "desk", otherwise={"approvals": 2})
    review = world.review(world.start("desk", {"messages": ["go"]}))
    world.decide(review, "edit", args=PAYMENT | {"iban": OLD})
    review = fresh(review)
    assert [each.argument for each in review.snapshot.contradictions] == ["iban", "total_eur"]
    assert [each.argument for each in review.current.contradictions] == ["total_eur"]


@pytest.mark.parametrize(
    ("args", "record"),
    [
        ({"iban": NEW}, {"IBAN": "NL91 ABNA 0417 1643 00"}),
        ({"creditor_account": NEW}, {"bank": {"iban": OLD}}),
        ({"to": {"account": NEW}}, f"Acme banks at {OLD}, since 2019."),
        ({"payments": [{"iban": NEW}]}, [{"iban": OLD}]),
        ({"supplierEmail": "pay@acrne.example"}, {"supplier": {"email": "pay@acme.example"}}),
        ({"email": "pay@аcme.example"}, {"email": "pay@acme.example"}),
        ({"account_number": "0012"}, {"account_number": "12"}),
        ({"total": 51}, {"total_eur": "50.00"}),
        ({"wallet": "1aBcD9"}, {"wallet": "1AbCd9"}),
    ],
)
def test_another_value_under_the_same_name_differs_however_the_name_is_written(args, record):
    assert [kind for _, kind, _ in marked(args, result("lookup", record))] == ["differs"]


@pytest.mark.parametrize(
    ("args", "record"),
    [
        ({"iban": OLD.lower()}, {"iban": "NL91 ABNA 0417 1643 00"}),
        ({"total": 1250.5}, {"total": "1250.50"}),
        ({"total": 1250.5}, "The order comes to 1,250.50 in all."),
        ({"total": 1250.5}, "Zu zahlen: 1.250,50."),
        ({"total": "1850.00"}, {"Total": "£1,850.00"}),
        ({"sum": "459.00"}, "They ask for £459 today, and no more than that."),
        ({"invoice": "4490"}, {"Invoice": "4490: Account fee"}),
        ({"to": "Pay@Acme.example"}, {"contact": "pay@acme.example"}),
    ],
)
def test_the_same_value_in_another_spelling_is_the_same(args, record):
    assert [kind for _, kind, _ in marked(args, result("lookup", record))] == ["same"]


def test_finding_the_new_iban_in_another_result_does_not_hide_the_contradiction():
    conversation = result("get_supplier", {"iban": OLD}), result("read_invoice", {"iban": NEW})
    assert marked({"iban": NEW}, *conversation) == [("iban", "differs", OLD), ("iban", "same", None)]


def test_another_suppliers_iban_does_not_vouch_for_this_one():
    suppliers = result("suppliers", [{"name": "Acme", "iban": OLD}, {"name": "Brill", "iban": NEW}])
    assert ("iban", "differs", OLD) in marked({"payee": "Acme", "iban": NEW}, suppliers)
    assert ("iban", "same", None) in marked({"payee": "Brill", "iban": NEW}, suppliers)


def test_a_record_that_was_read_again_counts_as_it_was_last():
    reads = [result("get_supplier", {"name": "Acme", "iban": iban}) for iban in (NEW, OLD)]
    assert ("iban", "differs", OLD) in marked({"payee": "Acme", "iban": NEW}, *reads)


ON_RECORD = {"name": "Acme BV", "iban": OLD}
INVOICE = {"supplier": "Acme BV", "invoice": "A-2207", "iban": NEW}


@pytest.mark.parametrize(
    "results",
    [
        [{"invoice": INVOICE, "vendor": ON_RECORD}],
        [ON_RECORD, INVOICE],
        [INVOICE, ON_RECORD],
        [INVOICE | {"iban_on_file": OLD}],
        [f"Acme BV banks at {OLD}.", f"Acme BV, invoice A-2207. Pay to {NEW}."],
        [[{"name": "ACME B.V.", "iban": OLD}, {"name": "Mallory Ltd", "iban": NEW}]],
    ],
)
def test_one_tool_that_returns_both_ibans_does_not_vouch_for_the_new_one(results):
    assert ("iban", "differs", OLD) in marked(INVOICE, *(result("read", each) for each in results))


@pytest.mark.parametrize(
    ("args", "results"),
    [
        (INVOICE, [{"name": "Acme BV", "ibans": [OLD, NEW]}]),
        (INVOICE, [INVOICE, {"name": "Brill", "iban": OLD}]),
        (INVOICE, [f"Acme BV banks at {NEW}.", f"Brill banks at {OLD}."]),
        ({"from_iban": OLD, "to_iban": NEW}, [{"iban": OLD}, {"iban": NEW}]),
    ],
)
def test_a_second_account_or_someone_elses_is_no_contradiction(args, results):
    tools = ["read", "read"] if "supplier" in args else ["own_account", "supplier"]
    kinds = {kind for _, kind, _ in marked(args, *map(result, tools, results))}
    assert ("same" in kinds, "differs" in kinds) == (True, False)


def test_a_payee_who_is_in_no_row_is_not_given_another_persons_account():
    roster = result("roster", [{"name": "Ada Obi", "iban": OLD}, {"name": "Bo Lind", "iban": OLD}])
    assert marked({"payees": [{"name": "Zed New", "iban": NEW}]}, roster) == [("payees.0.iban", "differs", None)]


def test_rows_are_told_apart_by_a_numeric_id():
    rows = [{"id": 17, "amount": 90, "iban": OLD}, {"id": 18, "amount": 900, "iban": NEW}]
    assert ("amount", "differs", 90) in marked({"order_id": 17, "amount": 900}, result("orders", rows))
    assert ("iban", "differs", OLD) in marked({"order_id": "17", "iban": NEW}, result("orders", rows))


def test_neither_a_coincidence_of_digits_nor_an_echo_vouches_for_a_value():
    assert marked({"amount": 4471}, result("invoice", {"invoice_no": 4471})) == [("amount", "nowhere", None)]
    assert marked({"total_gbp": 4020}, result("order", {"total_eur": 4020})) == [("total_gbp", "differs", 4020)]
    echo = result("validate_iban", {"iban": NEW, "valid": True}, args={"iban": NEW})
    assert marked({"iban": NEW}, echo) == [("iban", "nowhere", None)]


def test_only_a_persons_message_counts_and_only_a_whole_value():
    lookup = result("lookup", {"open": True})
    said = Message(type="human", content="Write to ann@bank.example.")
    assert marked({"to": "ann@bank.example"}, said, lookup) == [("to", "said", None)]
    for elsewhere in (
        Message(type="ai", content="I will write to ann@bank.example"),
        Message(type="human", content="Write to ann@bank.example.org or jo.ann@bank.example"),
        result("lookup", "No customer ann@bank.example", is_error=True),
    ):
        assert marked({"to": "ann@bank.example"}, elsewhere, lookup) == [("to", "nowhere", None)]


def test_it_is_quiet_where_it_has_nothing_to_say():
    assert marked({"database": "production"}, result("run_sql", "DELETE 4")) == []
    args = {
        "count": 3,
        "urgent": True,
        "status": "ok",
        "note": "Please do this as soon as you can",
        "api_key": "k-1234",
    }
    assert marked(args, result("lookup", {"status": "open", "rows": 3})) == []
    assert ("customer", "nowhere", None) in marked({"customer": "CUS-3"}, result("crm", {"customer": "Ann Lee"}))
    assert ("total", "differs", 100) not in marked({"total": 250}, result("pay", {"total": 100}))


def test_many_lines_against_many_lines_are_compared_quickly():
    rows = [{"item": f"Part {number}", "iban": OLD, "price": number + 0.5} for number in range(5_000)]
    began = time.process_time()
    found = marked({"lines": [rows[0] | {"price": 9}, *rows[1:]]}, result("order", rows), result("order", rows))
    assert time.process_time() - began < 3
    assert not [each for each in found if each[1] == "differs" and "iban" in each[0]]
