"""Titles, and each kind of argument in its own form."""

import html
import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from reviews.domain.displays import ActionDisplay
from reviews.domain.errors import Invalid
from reviews.domain.proposals import Action, Proposal
from reviews.domain.words import label
from reviews.evidence.arguments import arguments_of
from reviews.evidence.titles import title_of
from reviews.runtime.project_file import check_project_file
from reviews.web import code
from reviews.web.markup import visible
from reviews.web.tags import headline
from reviews.web.values import labelled

from ..graphs.desk import CHANGE, EMAIL, PATCH, PAYMENT, QUERY, operations, paying
from ..strategies import json_values
from ..tabs import Tab
from ..world import tool_results


def call(name, args):
    return Proposal(title=label(name), allowed=["approve"], action=Action(name=name, args=args))


def text_in(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@pytest.mark.parametrize(
    ("name", "args", "title"),
    [
        ("pay_invoice", PAYMENT, "Pay invoice · Brightwater Glass BV · €4,900.00"),
        ("send_email", EMAIL, "Send email · accounts@brightwater.example · BG-2207 is paid"),
        ("run_sql", {"database": "shop", "query": "DROP TABLE\n  carts"}, "Run SQL · shop · DROP TABLE carts"),
        ("edit_file", CHANGE, "Edit file · app/cache.toml"),
        ("apply_patch", {"patch": PATCH}, "Apply patch · app/retry.py"),
        ("refund", {"order_id": 7, "amount": 1250, "currency": "eur"}, "Refund · Order id 7 · Amount 1250 eur"),
        ("charge", {"amount_usd_cents": 1250}, "Charge · Amount usd cents 1250"),
        ("rotate", {"api_key": "k-123", "region": "north"}, "Rotate · north"),
        ("reboot", {}, "Reboot"),
    ],
)
def test_a_title_has_the_action_its_telling_arguments_and_no_guessed_unit(name, args, title):
    assert title_of(call(name, args), ActionDisplay()) == title


@given(
    st.dictionaries(
        st.sampled_from(["to", "amount", "total_eur", "iban", "patch", "old_text", "new_text", ""]), json_values
    )
)
def test_any_arguments_get_a_title_and_can_be_shown(args):
    display = ActionDisplay(arguments={"to": {"kind": "sql"}, "amount": {"kind": "money"}})
    assert title_of(call("act", args), display).startswith("Act")
    assert "<script" not in labelled(args)


@pytest.mark.parametrize(
    ("name", "args", "kinds"),
    [
        ("search", {"query": "select a plan for me"}, ["text"]),
        ("db", {"query": "select 1 from t"}, ["sql"]),
        ("run", {"command": "ls", "code": "print(1)", "country_code": "GB"}, ["shell", "code", "text"]),
        ("write_file", {"path": "a.py", "content": "x = 1"}, ["text", "code"]),
        ("rename", {"old_name": "a", "new_name": "b"}, ["text", "text"]),
        ("edit", {"oldText": "a", "newText": "b"}, ["old_text", "new_text"]),
        ("notify", {"to": "a@b.example", "subject": "Hi", "message": "Hello"}, ["text", "email_subject", "email_body"]),
        ("convert", {"rate_eur": 1.1, "fee_eur": 2, "total_eur": "a lot"}, ["text", "money", "text"]),
    ],
)
def test_a_kind_is_told_from_the_name_and_the_value(name, args, kinds):
    assert [each.kind for each in arguments_of(call(name, args), ActionDisplay())] == kinds


def test_sql_a_diff_a_patch_and_a_command_are_shown_as_such_and_edited_with_their_line_breaks(world):
    world.host("operations", operations)
    thread = world.start("operations", {"messages": ["go"]})
    review = world.review(thread)
    world.claim(review)
    tab = Tab(world, world.reviewer, review.get_absolute_url())
    assert '<span class="keyword">UPDATE</span> carts\n<span class="keyword">SET</span>' in tab.text
    assert tab.value("args.query") == QUERY
    tab.fill({"type": "edit", "args.query": "SELECT 1\r\nFROM carts;", "message.edit": "Only look"})
    tab.fill({f"checklist.{check.id}": "yes" for check in review.snapshot.checklist}).press("Approve edit only")
    assert review.decisions.get().submission.args["query"] == "SELECT 1\nFROM carts;"

    page = tab.browser.get(world.open_reviews(world.work(thread))[0].get_absolute_url()).text
    for line in ('removed">− ttl = 60\n', 'added">+ ttl = 600\n', 'removed">-TRIES = 3\n', 'keyword">systemctl<'):
        assert line in page
    assert tool_results(world.work(thread))[0].endswith("UPDATE 31")
    assert "Note: a human" not in page


@given(st.text("ab <>&'\"#$(){}\\/*-;\n\t\u202e", max_size=60), st.sampled_from(["sql", "bash", "python", "yaml", ""]))
def test_highlighting_keeps_every_character_as_text(text, language):
    assert text_in(code.highlighted(text, language)).rstrip("\n") == visible(text).rstrip("\n")


@pytest.mark.parametrize("title", ["Cancel order · ORD007", "Close · INC 042", "Deploy · PHP 8.2", "Pay · €4,900.00"])
def test_a_title_is_shown_as_it_is_in_the_usual_number_format(title):
    assert headline(title) == title


def test_a_misspelt_name_in_a_title_is_seen_and_an_optional_one_is_not():
    proposal = call("run", {"query": "x"}).model_copy(update={"edit_schema": {"properties": {"query": {}, "db": {}}}})
    assert title_of(proposal, ActionDisplay(title="Run {qurey} {query} {db}")) == "Run {qurey} x"


def test_an_amount_that_could_be_read_two_ways_is_shown_as_it_was_written():
    assert text_in(labelled({"total_eur": "1.250", "fee_eur": "1250.5"})) == "Total eur1.250Fee€1,250.50"


def test_a_change_of_line_endings_is_shown():
    assert "− a⟨U+000D⟩" in labelled({"old_text": "a\r\nb\r\n", "new_text": "a\nb\n"})
    assert "U+000D" not in labelled({"old_text": "a\r\nb\r\n", "new_text": "a\r\nc\r\n"})


def test_a_result_of_many_keys_or_many_replacements_is_shown_quickly():
    pair = {"old_text": "a\nb\n" * 150 + "x", "new_text": "b\na\nc\n" * 100}
    began = time.process_time()
    labelled({f"new_{number}": "abcd" for number in range(2_000)} | {"edits": [pair] * 200})
    assert time.process_time() - began < 3


def test_a_carriage_return_cannot_hide_a_command():
    assert "# note⟨U+000D⟩reboot" in text_in(code.highlighted("# note\rreboot", "bash"))


@pytest.mark.parametrize("unit", ["'", "/*", '"$(', "a ", "<<a\n", "\n ", "\\"])
def test_hostile_code_is_highlighted_quickly(unit):
    began = time.process_time()
    for language in ("sql", "bash", "python", "yaml", "javascript"):
        code.highlighted(unit * (code.LONGEST_HIGHLIGHTED // len(unit)), language)
    assert time.process_time() - began < 3


def test_every_row_of_a_long_result_is_in_a_table(world):
    rows = [{"item": f"Part {number}", "price_eur": 1.5} for number in range(900)]
    messages = [{"role": "tool", "name": "order", "content": json.dumps(rows)}]
    world.host("asker", _asking("Go on?", {"messages": messages}))
    page = world.browser(world.reviewer).get(world.review(world.start("asker", {})).get_absolute_url()).text
    assert (page.count(">€1.50<"), "Part 899" in page) == (900, True)


def _asking(question, state):
    graph = (
        StateGraph(dict).add_node("gather", lambda _: state).add_node("ask", lambda _: {"said": interrupt(question)})
    )
    return graph.add_edge(START, "gather").add_edge("gather", "ask").compile()


def test_a_question_is_formatted_and_the_other_state_is_there_without_its_secrets(world):
    state = {"draft": "Dear Ann", "crm": {"api_key": "k-99881"}, "tokens_used": 12}
    world.host("asker", _asking("**Send** this?\n\n- one\n- two", state))
    review = world.review(world.start("asker", {}))
    page = world.browser(world.reviewer).get(review.get_absolute_url()).text
    assert (review.title, "<strong>Send</strong>" in page, "<li>two</li>" in page) == ("Send this?", True, True)
    disclosed = page.partition("The graph’s other state")[2]
    assert ("Dear Ann" in disclosed, ">12<" in disclosed, "k-99881" in json.dumps(review.frozen)) == (True, True, False)


DISPLAY = {
    "title": "{invoice_number} from {supplier}: {total_eur}",
    "arguments": {"iban": {"label": "Paid into"}, "invoice_number": {"kind": "Markdown"}},
}


def test_the_author_sets_the_title_labels_and_order_and_can_hide_nothing(world):
    world.host("desk", paying(email=None), actions={"pay_invoice": DISPLAY})
    review = world.review(world.start("desk", {"messages": ["go"]}))
    assert review.title == "BG-2207 from Brightwater Glass BV: €4,900.00"
    page = world.browser(world.reviewer).get(review.get_absolute_url()).text.partition('class="arguments"')[2]
    assert re.findall("<dt>(.*?)</dt>", page)[:5] == ["Paid into", "Invoice number", "Supplier", "Total", "Lines"]


@pytest.mark.parametrize(
    ("display", "fault"),
    [
        ({"titel": "Pay"}, "unknown key, “titel”. The nearest is “title”."),
        ({"arguments": {"a": {"lable": "A"}}}, "unknown key, “lable”. The nearest is “label”."),
        ({"arguments": {"a": {"kind": "sqll"}}}, "kind cannot be “sqll”. The nearest is “sql”."),
        ({"identified_by": "a"}, "identified_by must be a list."),
    ],
)
def test_a_mistake_in_merehaven_json_is_named(tmp_path, display, fault):
    with pytest.raises(Invalid, match=re.escape(fault)):
        check_project_file({"agents": {"desk": {"actions": {"pay": display}}}}, path=tmp_path, graphs=["desk"])


def test_an_admin_previews_a_display_on_a_real_case_and_it_applies_to_later_reviews(world):
    agent = world.host("desk", paying(email=None))
    first = world.review(world.start("desk", {"messages": ["go"]}))
    address = f"/admin/reviews/agent/{agent.pk}/actions/"
    tab, other = Tab(world, world.admin, address), Tab(world, world.other_admin, address)
    assert "There is no argument “suplier”" in tab.fill({"title": "{suplier}"}).press("Preview").text
    tab.fill({"title": "Pay {invoice_number}", "label.iban": "Paid into", "order.iban": 0}).press("Preview")
    assert ("Pay BG-2207</h2>" in tab.text, "<dt>Paid into</dt>" in tab.text) == (True, True)
    assert world.review(world.start("desk", {"messages": ["go"]})).title == first.title

    tab.press("Save")
    assert world.review(world.start("desk", {"messages": ["go"]})).title == "Pay BG-2207"
    assert other.fill({"title": "Mine"}).press("Save").status == 409
    outsider = Tab(world, world.person("far", "admin", teams=["Far"]), address)
    assert ("(supplier)" in outsider.text, "Brightwater" in outsider.text) == (True, False)
