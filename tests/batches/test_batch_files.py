"""`merehaven start AGENT FILE`, on files as people save them."""

import io
import json
import typing

import pytest
from django.core.management import call_command
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from typing_extensions import TypedDict

from reviews.batches.batch_files import read_batch
from reviews.domain.errors import Invalid
from reviews.models import Agent, Review, Run, Thread


class Dispute(TypedDict, total=False):
    customer_id: str
    amount: float
    urgent: bool


def ask(state):
    interrupt(f"Refund {state['customer_id']}?")


CSV = 'customer_id,amount,urgent\n"Zoë, 007",1250.5,yes\nC-2,12,no\n'
INPUTS = [
    {"customer_id": "Zoë, 007", "amount": 1250.5, "urgent": True},
    {"customer_id": "C-2", "amount": 12, "urgent": False},
]
LINES = "".join(json.dumps(row) + "\n" for row in INPUTS)
SEMICOLONS = "customer_id;amount;urgent\nZoë, 007;1.250,5;TRUE\nC-2;12,00;FALSE\n"


@pytest.fixture
def start(world, tmp_path):
    world.host("disputes", StateGraph(Dispute).add_node(ask).add_edge(START, "ask").compile())

    def run(content, *options, encoding="utf-8"):
        file, out = tmp_path / "rows.txt", io.TextIOWrapper(io.BytesIO(), encoding)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        call_command("start", "disputes", str(file), *options, stdout=out)
        out.seek(0)
        return out.read()

    return run


# The first bytes of an .xlsx file.
WORKBOOK = b"PK\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00!\x00b\xee\x9dh^\x01\x00\x00\x90\x04\x00\x00"
SAVED = {
    "plain": CSV,
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16 with tabs": CSV.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
    "UTF-16 with no mark": CSV.encode("utf-16-be"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS.replace("1.250", "1\u00a0250"),
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "joined by copy": CSV + "\x1a",
    "blank rows": "\n" + CSV.replace("\n", "\n,,\n\n"),
    "header case": CSV.replace("customer_id,amount", "Customer ID, AMOUNT "),
    "title row": "Disputes, March\n\n" + CSV,
    "header repeated": CSV.replace("C-2", "customer_id,amount,urgent\nC-2"),
    "formatted numbers": CSV.replace("1250.5", '"£1,250.50"').replace(",12,", ",1.2E+01,"),
    "JSON Lines": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "quoted JSON values": LINES.replace("1250.5", '"1250.5"').replace("false", '"false"'),
    "JSON list": json.dumps([{"input": row} for row in INPUTS], indent=2),
}


def test_every_way_of_saving_a_file_gives_the_same_rows_and_starts_none_twice(start):
    assert start(CSV).startswith("Started 2 of 2 rows")
    assert sorted((run.input for run in Run.objects.all()), key=lambda row: -row["amount"]) == INPUTS
    said = {name: start(content).splitlines()[0] for name, content in SAVED.items()}
    assert said == dict.fromkeys(SAVED, "Started 0 of 2 rows; 2 had been started before.")


def test_started_rows_reach_the_queue_with_their_subject_and_requester(world, start):
    start(f"Customer ID,Subject,Requested by\nC-1,Ada,{world.reviewer.username.upper()}\n")
    world.work()
    review = Review.objects.get()
    assert (review.title, review.subject, review.requested_by) == ("Refund C-1?", "Ada", world.reviewer)


def test_only_new_rows_start_unless_the_batch_has_a_new_label(start):
    start(CSV)
    assert start(CSV + "C-2,12,no\nC-3,1,no\n").startswith("Started 2 of 4")
    assert start(CSV, "--batch", "April").startswith("Started 2 of 2")


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        (
            CSV + 'C-3,"12,50",no\n\nC-4,1,maybe\nC-5,1\nC,6,1,no\nC\0,1,no\nTotal,1262.5,\n',
            [
                "6 of the 8 rows",
                "line 4: amount: “12,50” is ambiguous",
                "line 6: urgent: “maybe” is not yes or no",
                "line 7: it has 2 of the header’s 3 columns",
                "line 8: a value has no column",
                "line 9: “input” holds a NUL",
                "line 10: it looks like a row of totals",
            ],
        ),
        (SEMICOLONS + "C-3;1.250;no\nC-4;1,23457E+15;no", ["line 4: amount: “1.250” is ambiguous", "been rounded"]),
        (
            LINES + '{"amount":\n7\n{"receipts": []}\n{"amount": "n/a"}\n{"requested_by": "a\\u0000"}',
            ["line 3: not valid JSON", "line 4: not a JSON", "line 5: the agent takes no", "line 6", "line 7"],
        ),
        ('[\n  {"amount": 1},\n\n  {"sum": 2}\n]', ["line 4: the agent takes no “sum”"]),
        ("amount,idempotency_key,requested_by\n1,k,\n2,k,\n3,,nobody\n", ["line 3: an earlier row", "no “nobody”"]),
        (CSV + '"C-3,1,no\n', ["line 4 has a quotation mark"]),
        ("customer_id,Notes\nC-1,x\n", ["takes no “Notes”", "--ignore"]),
        ("C-1,12,no\n", ["no header row"]),
        ("customer_id\n", ["it has no rows"]),
        (CSV.encode("cp1252"), ["line 2: this is not UTF-8"]),
        (WORKBOOK, ["rows.txt, line 1: this is not UTF-8", "choose “CSV UTF-8”"]),
    ],
)
def test_a_file_with_any_fault_starts_nothing_and_names_each(start, content, causes):
    with pytest.raises(Invalid) as refusal:
        start(content)
    assert [cause for cause in causes if cause not in str(refusal.value)] == []
    assert not Thread.objects.exists()


def test_a_key_cannot_be_used_again_for_a_different_row(start):
    start("amount,idempotency_key\n1,k\n")
    with pytest.raises(Invalid, match="line 3: This idempotency key was used for a different request"):
        start("amount,idempotency_key\n5,new\n2,k\n")
    assert Thread.objects.count() == 1


def test_a_dry_run_prints_the_rows_on_any_terminal_and_starts_nothing(start):
    said = start("Notes,customer_id\nx,Zoë\n", "--dry-run", "--ignore", "notes", encoding="ascii")
    assert (said, Thread.objects.count()) == ('{"input": {"customer_id": "Zo\\xeb"}}\n', 0)


def test_with_unknown_fields_the_first_row_is_the_header_and_no_row_is_dropped(tmp_path):
    (file := tmp_path / "rows.csv").write_text("message\nfirst\nsubject\nhello, there\n")
    rows = read_batch(file, {})
    assert [row.input for row in rows] == [{"message": "first"}, {"message": "subject"}, None]
    assert "a value has no column" in rows[2].fault


def test_start_says_when_it_knows_no_types(start, capsys):
    Agent.objects.update(input_fields={})
    start(CSV, "--dry-run")
    assert "each CSV cell is sent as text" in capsys.readouterr().err


def test_types_are_known_from_the_standard_librarys_typed_dict_too(world):
    class Payee(typing.TypedDict):
        name: str

    class Plain(typing.TypedDict):
        urgent: typing.NotRequired[bool]
        amount: float | None
        payee: Payee
        others: typing.Annotated[list[Payee], lambda old, new: old + new]

    agent = world.host("plain", StateGraph(Plain).add_node(ask).add_edge(START, "ask"))
    assert agent.input_fields == {"urgent": "boolean", "amount": "number", "payee": "object", "others": "array"}
    reply = world.api(world.service).post("threads/", {"agent": "plain", "input": {"urgent": "no"}})
    assert (reply.status_code, list(reply.json()["errors"])) == (400, ["input.urgent"])
