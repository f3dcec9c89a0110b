"""Details that are found by their shape, and the numbers that only look like them."""

import subprocess
import sys
from random import Random

import pytest

from merehaven.logs import scrub
from reviews.domain.masking import mask_text
from reviews.erasure.personal_details import masked, names_in, shaped_in
from reviews.oversight.fake_details import fake_details

DETAILS = {
    "iban": [
        "gb29 nwbk 6016 1331 9268 19",
        "de89370400440532013000",
        "Fr14 2004 1010 0505 0001 3m02 606",
        "be68 5390 0754 7034",
        "NO93 8601 1117 947",
        "nl91-abna-0417-1643-00",
        "GB00 NWBK 6016 1331 9268 19",
    ],
    "phone": [
        "+1 (415) 555-2671",
        "(415) 555-2671",
        "415-555-2671",
        "1-415-555-2671",
        "415.555.2671",
        "+33 6 12 34 56 78",
        "06 12 34 56 78",
        "06.12.34.56.78",
        "+49 (0)30 901820",
        "0049 30 901820",
        "+91 98765 43210",
        "+81 3-1234-5678",
        "+5511912345678",
        "(02) 9374 4000",
        "(020) 7946 0958",
        "07700 900123",
    ],
    "social security number": ["536-90-4399", "536 90 4399"],
}


@pytest.mark.parametrize(("kind", "detail"), [(kind, each) for kind, found in DETAILS.items() for each in found])
def test_a_detail_is_masked_whole_in_text_in_logs_and_for_probes(kind, detail):
    text = f"It is {detail} from now on, or {detail}."
    assert mask_text(text) == scrub(text) == f"It is [{kind}] from now on, or [{kind}]."
    assert shaped_in(text) == [detail]
    assert len(fake_details([detail], Random(1))[detail]) == len(detail)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call me on 4155552671", "Call me on [phone]"),
        ("Tel: 612 34 56 78", "Tel: [phone]"),
        ("SSN 536904399", "SSN [social security number]"),
        ("my ssn is 078-05-1120", "my ssn is [social security number]"),
        ("+1 415 555 2671 2 times", "[phone] 2 times"),
        ("ab12 then de89370400440532013000 gb29nwbk60161331926819", "ab12 then [iban] [iban]"),
    ],
)
def test_the_words_around_a_number_help_to_find_it_and_are_kept(text, expected):
    assert mask_text(text) == expected


def test_a_bare_number_is_masked_under_a_key_that_says_what_it_is():
    data = {"phone": "4155552671", "ssn": 536904399, "order": "4155552672"}
    assert masked(data, names_in(data)) == {"phone": "[name]", "ssn": "[name]", "order": "4155552672"}


@pytest.mark.parametrize(
    "text",
    [
        "£1,234,567.89 and $4155552671 and 612 345 678 EUR and 1.234.567,89 €",
        "a change of +4930123.45, or +1 250 000, or 0.123456789",
        "2027-01-04 09:12:40 and 04/01/2027 and 04.01.2027 12:30 and 01-02-2027 10 items",
        "2027-01-04T09:12:40.123456+01:00 and 1798612215 and 1798612215123",
        "CUS-0000001, INV-415-555-2671, order 536904399, 112-4155552-6712345, 000-12-3456",
        "de305d54-75b4-431b-adb2-eb6b9e546014 and ab12cd34ef56ab12cd34ef56ab12cd34",
        "192.168.100.200:8000 and version 1.20.300",
        "The call took 1234567890 ns, and we call on 2027-01-04 10:00",
    ],
)
def test_amounts_dates_and_ids_are_not_masked(text):
    assert mask_text(text) == text


def test_an_ordinary_line_loads_neither_library():
    code = (
        "import sys; from reviews.domain.masking import mask_text;"
        "mask_text('GET /queue/ took 12 ms at 2027-01-04 09:12:40');"
        "sys.exit('phonenumbers' in sys.modules or 'stdnum' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
