"""Which texts are taken for files, and that no words can hide as one."""

import base64
import hashlib
import json

import pytest
from hypothesis import given

from reviews.domain.files import MAX_FILE_BYTES, FileFinder, marker_of, with_files_from, without_files
from reviews.domain.messages import conversation_in
from reviews.domain.values import to_json

from ..graphs.desk import FORMS, PDF, PNG
from ..strategies import json_values

ENCODED = base64.b64encode(PDF).decode()
MARKER = marker_of(hashlib.sha256(PDF).hexdigest())
URL = f"data:application/pdf;base64,{ENCODED}"
BLOCKS = {
    **{name: blocks[1] for name, blocks in FORMS.items()},
    "older langchain": {"type": "file", "source_type": "base64", "data": ENCODED, "mime_type": "application/pdf"},
    "openai responses": {"type": "input_file", "file_data": URL},
    "a url alone": {"type": "image_url", "image_url": URL},
    "google": {"type": "media", "mime_type": "application/pdf", "data": ENCODED},
    "bedrock": to_json({"document": {"format": "pdf", "name": "bill", "source": {"bytes": PDF}}}),
    "mcp": {"type": "resource", "resource": {"blob": ENCODED, "mimeType": "application/pdf"}},
    "a bare argument": {"scan": ENCODED},
    "in lines": {"scan": base64.encodebytes(PDF).decode()},
    "without padding": {"scan": ENCODED.rstrip("=")},
    "inside JSON text": json.dumps({"scan": ENCODED}),
    "inside HTML": f'<p>Hello</p><img src="{URL}">',
}


def found_in(value):
    finder = FileFinder()
    return finder.taken_from(value), finder


@pytest.mark.parametrize("form", BLOCKS)
def test_a_file_is_found_in_each_form_and_can_be_put_back(form):
    taken, finder = found_in(BLOCKS[form])
    ((file, attachment),) = zip(finder.found.values(), finder.attachments(), strict=True)
    assert (file.content, attachment.media_type, attachment.size) == (PDF, "application/pdf", len(PDF))
    assert MARKER in json.dumps(taken)
    assert len(json.dumps(taken)) < 300
    assert with_files_from(BLOCKS[form], taken) == BLOCKS[form]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_has_the_name_that_it_came_with_or_else_a_number(form):
    assert [each.name for each in found_in(FORMS[form])[1].attachments()] == ["Image 1", "BG-2207.pdf"]


@pytest.mark.parametrize(
    "value",
    [
        {"mime_type": "text/plain", "data": "DROP TABLE customers; and some more words"},
        {"query": "-- data:a/b;base64,AAAA\nDROP\nTABLE\ncustomers"},
        {"command": "JVBERi0xLjQKAAAAAAAAAAAAAAAA\nreboot"},
        {"key_b64": base64.b64encode(b"k" * 32).decode()},
        {"calldata": "a9059cbb" + "00" * 64},
        {"type": "text", "media_type": "text/plain", "data": "PayTheOtherAccountInstead1234"},
    ],
)
def test_words_never_vanish_behind_a_marker(value):
    (text,) = [item for key, item in value.items() if key not in ("type", "mime_type", "media_type")]
    assert text.split()[-1] in json.dumps(without_files(value))


@given(json_values)
def test_a_value_with_no_file_is_left_as_it_is(value):
    assert without_files(value) is value


@pytest.mark.parametrize("stray", ["\u00a0", "\u2003", "é", " ", "\x1c"])
def test_a_stray_character_after_a_file_is_kept(stray):
    value = {"base64": "JVBERi0xLjQK" + "A" * 40 + stray}
    assert with_files_from(value, without_files(value)) == value


def test_a_list_of_records_with_a_text_field_is_shown_whole():
    (message,) = conversation_in({"messages": [{"role": "tool", "content": [{"text": "Pay", "from": "Mallory"}]}]})
    assert message.data == [{"text": "Pay", "from": "Mallory"}]


def test_the_type_comes_from_the_bytes_and_not_from_the_agent():
    lying = {"type": "image", "mime_type": "text/html", "base64": base64.b64encode(PNG).decode()}
    assert found_in(lying)[1].attachments()[0].media_type == "image/png"


@pytest.mark.parametrize(("extra", "fault"), [(0, ""), (1, "It has 26,214,401 bytes, and the limit is 25 MB.")])
def test_the_limit_is_25_megabytes(extra, fault):
    content = b"%PDF-".ljust(MAX_FILE_BYTES + extra)
    assert found_in({"base64": base64.b64encode(content).decode()})[1].attachments()[0].fault == fault


def test_of_too_many_files_the_latest_are_kept():
    files = [{"base64": base64.b64encode(b"%%PDF-%30d" % number).decode()} for number in range(103)]
    assert [bool(each.fault) for each in found_in(files)[1].attachments()] == [True] * 3 + [False] * 100


@pytest.mark.parametrize(
    ("block", "words"),
    [
        (
            {"type": "image", "url": "https://files.example/a.png"},
            "https://files.example/a.png. Merehaven fetches nothing",
        ),
        ({"type": "file", "file_id": "file-81"}, "content was not sent"),
        ({"type": "image", "base64": "not base64!", "mime_type": "image/png"}, "A broken file"),
        ({"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Net 30"}}, "Net 30"),
    ],
)
def test_a_message_says_what_it_cannot_show(block, words):
    (message,) = conversation_in(without_files({"messages": [{"role": "user", "content": [block]}]}))
    assert words in message.content
