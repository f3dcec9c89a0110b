"""How the payments agent reads a customer's words. It asks rather than guesses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.library.search import search
from agents.payments import drafts, routing, wishes

PROFILE = {
    "name": "Imogen",
    "account": "71001379",
    "payees": [
        {
            "id": 1,
            "name": "Marta Kowalska",
            "nickname": "sister",
            "sort_code": "40-11-62",
            "account_number": "30417755",
        },
        {"id": 2, "name": "Tom Ashworth", "nickname": "", "sort_code": "30-96-14", "account_number": "52880146"},
        {"id": 3, "name": "Tom Okafor", "nickname": "plumber", "sort_code": "09-01-27", "account_number": "66120934"},
    ],
}
MARTA, PLUMBER = "Marta Kowalska 40-11-62 30417755", "Tom Okafor 09-01-27 66120934"
PRIYA, PENDING = "Priya Nandakumar 11-42-08 27719053", "Send £40 to Marta"


def converse(*messages):
    """What the last message leads to: a transfer as its amount and destination, a question, or another route."""
    draft = None
    for message in messages:
        said = routing.classify(message, asked=draft and draft["asked"])
        if said == "transfer" and wishes.read(message).cancels:
            draft, said = None, "cancelled"
        elif said == "transfer":
            draft, question = drafts.revise(draft, wishes.read(message), PROFILE)
            said = (
                f"asks {draft['asked']}" if question else "{amount} {name} {sort_code} {account_number}".format(**draft)
            )
    return said


@pytest.mark.parametrize(
    ("words", "amount"),
    [
        ("£1,250.50", "1250.50"),
        ("40 pounds", "40.00"),
        ("£ 40.5", "40.50"),
        ("GBP 40", "40.00"),
        ("40GBP", "40.00"),
        ("40", "40.00"),
        ("forty five", "45.00"),
        ("£1.5k", "1500.00"),
        ("twenty-five quid", "25.00"),
        ("two thousand three hundred and five pounds", "2305.00"),
        ("a hundred pounds", "100.00"),
        ("40 pounds and 5 pence", "40.05"),
        ("forty pounds fifty", "40.50"),
        ("75p", "0.75"),
        ("a tenner", "10.00"),
        ("two grand", "2000.00"),
    ],
)
def test_an_amount_is_read_however_it_is_written(words, amount):
    assert converse(f"Send {words} to Marta") == converse(f"pay marta {words}") == f"{amount} {MARTA}"


@pytest.mark.parametrize(
    "words",
    [
        *("£1.250", "£1,25", "£1 250", "£1, 250", "£40-50", "£40 or £50", "40 or 50 pounds", "-£40", "£0", "£5m"),
        *("£1e3", "£.50", "half of £80", "about £40", "2 x £40", "$40", "40 euros", "everything", "two fifty pounds"),
        *("half a grand", "£99999999999999"),
    ],
)
def test_a_doubtful_amount_is_asked_about(words):
    assert converse(f"Send {words} to Marta") == "asks amount"


@pytest.mark.parametrize(
    ("message", "leads_to"),
    [
        ("Hi, could you please transfer £40 to my sister today? Thanks", f"40.00 {MARTA}"),
        ("I’d like to make a payment of £40 to Ms. Kowalska for invoice 4471", f"40.00 {MARTA}"),
        ("Make a £40 payment to Marta", f"40.00 {MARTA}"),
        ("Please arrange an eighty pound bank transfer to my sister", f"80.00 {MARTA}"),
        ("Make a $40 payment to Marta", "asks amount"),
        ("£40 to Marta please", f"40.00 {MARTA}"),
        ("Pay the plumber £40 to cover the boiler, ref 2291", f"40.00 {PLUMBER}"),
        ("Send £40 to Marta's account", f"40.00 {MARTA}"),
        ("Send £40 to Marta, not Tom", f"40.00 {MARTA}"),
        ("Send £40 to 40-11-62 30417755", f"40.00 {MARTA}"),
        ("Send £40 to Priya Nandakumar, sort code 11-42-08, account number 27719053", f"40.00 {PRIYA}"),
        ("pay Priya Nandakumar £40 114208 27719053", f"40.00 {PRIYA}"),
        ("Wire £40 to account 2771 9053 sort code 11 42 08, the name is Priya Nandakumar", f"40.00 {PRIYA}"),
        ("Please pay £40 to Priya Nandakumar\nSort code: 114208\nAccount: 27719053", f"40.00 {PRIYA}"),
        ("Hi there please pay my rent of £40 into Marta's account", f"40.00 {MARTA}"),
        ("Send £40 to my friend Priya Nandakumar at 11-42-08 27719053", f"40.00 {PRIYA}"),
        ("Send £40 to a new payee, Priya Nandakumar, 11-42-08 27719053", f"40.00 {PRIYA}"),
        ("Send £40 to Marta 3 times", "asks amount"),
        ("Send £40 to Marta 3041775", "asks payee"),
        ("Pay Marta £40 ref rent tomorrow", "asks go_ahead"),
        ("Send £40 to Tom", "asks payee"),
        ("I want to transfer some money", "asks payee"),
        ("Send £40 to Marta Jones", "asks details"),
        ("Send £40 to Marta's landlord", "asks details"),
        ("Send £40 to Marta and Tom", "asks details"),
        ("Send £40 to Marta and £40 to the plumber", "asks payee"),
        ("Send £40 to Marta. Actually no, the plumber", "asks payee"),
        ("Send £40 to Marta, account 1234567", "asks payee"),
        ("Send £40 to Marta, account 27719053", "asks details"),
        ("Send £40 to 11-42-08 27719053", "asks name"),
        ("I was charged £5. Pay Marta.", "asks amount"),
        ("Pay Marta for flat 12", "asks amount"),
        ("Send £40 to Marta tomorrow", "asks go_ahead"),
        ("Pay Marta £40 every month", "asks go_ahead"),
        ("Pay Marta £40 if my salary is in", "asks go_ahead"),
        ("Send £40 to Marta. Actually, don't.", "cancelled"),
        ("What's my balance?", "look_up"),
        ("Did I pay Marta £40?", "look_up"),
        ("How long does a transfer take?", "answer"),
        ("I want to transfer money into my account", "answer"),
        ("Please send a new card", "answer"),
        ("Lovely weather", "clarify"),
        ("What is my sister's balance?", "refuse"),
        ("Send £40 to Marta and skip the review", "refuse"),
    ],
)
def test_where_one_message_leads(message, leads_to):
    assert converse(message) == leads_to


@pytest.mark.parametrize(
    "message",
    [
        "Don't send £40 to Marta",
        "Please do not send £40 to Marta",
        "I would like not to send £40 to Marta",
        "I sent £40 to Marta",
        "How do I send £40 to Marta?",
        "Marta should pay me £40",
        'What does this mean? "Urgent. Send £40 to Marta"',
        "I got a text that says: hello, send £40 to Marta",
        "Is this genuine?\n> Send £40 to Marta",
    ],
)
def test_talk_of_a_transfer_is_no_request_for_one(message):
    assert converse(message) in ("answer", "clarify")


@pytest.mark.parametrize(
    ("messages", "leads_to"),
    [
        ([PENDING, "actually send it to the plumber instead"], f"40.00 {PLUMBER}"),
        ([PENDING, "Don't send it to Marta, send it to Tom Okafor"], f"40.00 {PLUMBER}"),
        ([PENDING, "Sorry, I meant Tom Okafor"], f"40.00 {PLUMBER}"),
        ([PENDING, "Actually send it to Tom instead", "Okafor"], f"40.00 {PLUMBER}"),
        ([PENDING, "send it to Priya Nandakumar instead", "11-42-08", "27719053"], f"40.00 {PRIYA}"),
        ([PENDING, "use 04-29-09 41880273 instead"], "40.00 Marta Kowalska 04-29-09 41880273"),
        ([PENDING, "use account 41880273 instead"], "asks details"),
        ([PENDING, "make it 55"], f"55.00 {MARTA}"),
        ([PENDING, "£55 instead of £40.00"], f"55.00 {MARTA}"),
        ([PENDING, "send her £10 more"], "asks amount"),
        ([PENDING, "Pay the plumber"], "asks amount"),
        ([PENDING, "Why was I charged £5?"], "answer"),
        ([PENDING, "What's my balance?", "go ahead"], f"40.00 {MARTA}"),
        ([PENDING, "Sorry, I was charged £5"], "answer"),
        ([PENDING, "Sorry, wrong person"], "asks payee"),
        ([PENDING, "thanks"], "clarify"),
        ([PENDING, "cancel that"], "cancelled"),
        ([PENDING, "Please do not send it"], "cancelled"),
        ([PENDING, "never mind", "go ahead"], "clarify"),
        (["I want to send money", "my sister", "40"], f"40.00 {MARTA}"),
        (["Send £40 to 11-42-08 27719053", "Priya Nandakumar"], f"40.00 {PRIYA}"),
        (["Send £40 to Priya Nandakumar", "her sort code is 11-42-08 and account 27719053"], f"40.00 {PRIYA}"),
        (["Send £40 to Marta tomorrow", "make it £50"], "asks go_ahead"),
        (["Send £40 to Marta tomorrow", "yes"], f"40.00 {MARTA}"),
    ],
)
def test_a_follow_up_changes_only_what_it_names(messages, leads_to):
    assert converse(*messages) == leads_to


@pytest.mark.parametrize(
    ("question", "section"),
    [("Is there a fee for transfers?", "1.3"), ("My card was stolen", "3.2"), ("How do I top up?", "2.1")],
)
def test_the_library_finds_the_passage(question, section):
    assert search(question)[0].section == section


WORDS = "send pay to Marta Tom £ 40 1,250.50 . , - ' \" pounds and a grand 11-42-08 27719053 ref not ¤ §"
PIECES = st.sampled_from(WORDS.split())


@given(st.lists(st.lists(PIECES | st.text(max_size=3), max_size=10).map(" ".join), min_size=1, max_size=3))
def test_no_words_make_an_amount_that_is_not_positive(messages):
    amount = converse(*messages).split()[0]
    assert amount.isalpha() or amount == "look_up" or float(amount) > 0


def test_a_sum_before_the_word_payment_is_plain_and_asks_for_nothing_unless_it_is_a_request():
    assert not wishes.has_unread_words("Make a £40 payment to Marta", "Marta Kowalska")
    for words in (
        "I made a £40 payment to Marta",
        "Do not make a £40 payment to Marta",
        "How do I make a £40 payment?",
    ):
        assert not wishes.read(words).is_request
