"""`contains` and `matches`: no case, spacing or look-alike letter gets past a deny or into an allow."""

import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from reviews.rules.mistakes import unreachable, warnings_about
from reviews.rules.terms import Rule, Terms

from ..payer import rule
from .test_rules import ANYTHING, OTHERWISE, proposal, ruling

DROP = "argument sql contains DROP"
OUTSIDE = ["argument to does_not_contain @bank.example", r"argument to does_not_match @bank\.example$"]
INSIDE = ["argument to contains @bank.example", r"argument to matches ^[a-z]+@bank\.example$"]
DISGUISED = [
    "DRОP",
    "DR0P",
    "ＤＲＯＰ",
    "D R O P",
    "DR\u200bOP",
    "DR\u00adOP",
    "DRÖP",
    "ᴅʀᴏᴘ",
    "𝐃𝐑𝐎𝐏",
    "DROΡ",
    "DR\u3164OP",
    "🅳🆁🅾🅿",
]


def verdict(rules, **args):
    return ruling(rules, proposal(args, "act"), sources=()).verdict


@pytest.mark.parametrize(
    "condition", [DROP, r"argument sql matches \bDROP\s+TABLE\b", "argument sql contains drop table"]
)
class TestADeny:
    def test_catches_any_case_and_spacing(self, condition):
        texts = ["DROP TABLE t", "select 1; drop table t", "Drop\n\t Table t", "DROP\u00a0TABLE t"]
        assert {verdict([rule("deny", condition), ANYTHING], sql=text) for text in texts} == {"deny"}

    def test_leaves_a_disguise_to_a_person(self, condition):
        found = [
            ruling([rule("deny", condition), ANYTHING], proposal({"sql": f"{word} TABLE t"})) for word in DISGUISED
        ]
        assert {(each.verdict, "look-alike letters" in each.cause) for each in found} == {("review", True)}

    def test_lets_other_text_by(self, condition):
        texts = ["SELECT name FROM people", "", "Müller, Иванов, 田中 😀"]
        assert {verdict([rule("deny", condition), ANYTHING], sql=text) for text in texts} == {"allow"}


@pytest.mark.parametrize("text", ["/PUBLIC/a", "/pub lic/a", "/publіc/a", "/pub1ic/a", "/public\u200b/a"])
def test_only_the_very_text_gets_into_an_allow_or_past_a_deny_of_everything_else(text):
    allow = [rule("allow", "argument path matches ^/public/")]
    deny = [rule("deny", "argument path does_not_match ^/public/"), ANYTHING]
    assert [verdict(rules, path=text) for rules in (allow, deny)] == ["review", "review"]
    assert [verdict(rules, path="/public/a") for rules in (allow, deny)] == ["allow", "allow"]


def test_an_allow_of_what_lacks_a_word_is_not_fooled():
    rules = [rule("allow", "argument sql does_not_contain DROP")]
    assert {verdict(rules, sql=word) for word in ["drop", *DISGUISED]} == {"review"}
    assert verdict([rule("allow", "argument sql matches ^[^;]*$")], sql="a\u037e b") == "review"


@pytest.mark.parametrize(("value", "text"), [("Москва", "Мocква"), ("Müller", "Mu\u0308ller"), ("modem", "rnodem")])
def test_a_rule_in_any_alphabet_sees_through_a_disguise(value, text):
    for test in ("contains", "matches", "is"):
        assert verdict([rule("deny", f"argument name {test} {value}"), ANYTHING], name=text) == "review"


LOOKS_LIKE = {"e": "еЕ", "v": "ν", "i": "іІ1", "l": "1Iⅼ", "c": "сС", "o": "оΟ0", "r": "г", "p": "рΡ"}


@given(st.data())
def test_no_mix_of_tricks_gets_a_name_past_a_deny(data):
    def spelt(letter):
        return st.sampled_from([letter, letter.upper(), chr(ord(letter) + 0xFEE0), *LOOKS_LIKE[letter]])

    gaps = st.sampled_from(["", "", " ", "\u200b", "\n", "\u2060", "\u0301", "  "])
    name = "".join(data.draw(spelt(letter)) + data.draw(gaps) for letter in "evilcorp")
    for condition in ("is Evil Corp", "contains Evil Corp", r"matches ^evil\s*corp$"):
        assert verdict([rule("deny", f"argument payee {condition}"), ANYTHING], payee=name) != "allow"


@pytest.mark.parametrize(
    "to",
    [
        ["ann@bank.example", "eve@shop.example"],
        "eve@shop.example, ann@bank.example",
        "eve@shop.example;ann@bank.example",
        "eve@shop.example ann@bank.example",
        "eve@shop.example，ann@bank.example",
        '"ann@bank.example" <eve@shop.example>',
        "ann@bank.example.shop.example",
        "ann@bаnk.example",
        [["ann@bank.example"], ["eve@shop.example"]],
        [{"email": "eve@shop.example"}],
        ["ann@bank.example", None],
        [],
    ],
)
def test_mail_to_anyone_outside_needs_two_people(to):
    for condition in OUTSIDE:
        found = ruling([rule("review", condition, approvals=2), ANYTHING], proposal({"to": to}))
        assert (found.verdict, found.route.approvals) == ("review", 2)
    assert {verdict([rule("allow", condition)], to=to) for condition in INSIDE} == {"review"}


@pytest.mark.parametrize(
    "to",
    ["ann@bank.example", ["ann@bank.example", "bo@bank.example"], '"Lee, Ann" <ann@bank.example>, bo@bank.example'],
)
def test_mail_within_the_domain_does_not(to):
    assert {verdict([rule("review", condition), ANYTHING], to=to) for condition in OUTSIDE} == {"allow"}
    assert {verdict([rule("allow", condition)], to=to) for condition in INSIDE} == {"allow"}


def test_a_pattern_may_span_several_addresses():
    assert verdict([rule("deny", "argument to matches @.*@")], to="ann@bank.example, bo@bank.example") == "deny"


def test_a_star_tests_any_item_but_an_allow_needs_every_one():
    mixed, small = [{"size": 1}, {"size": 9}], [{"size": 1}, {"size": 2}]
    deny = [rule("deny", "argument lines.*.size is_above 5"), ANYTHING]
    allow = [rule("allow", "argument lines.*.size is_at_most 5")]
    assert [verdict(deny, lines=lines) for lines in (mixed, small, [{"size": 1}, {}])] == ["deny", "allow", "review"]
    assert [verdict(allow, lines=lines) for lines in (mixed, small)] == ["review", "allow"]


def test_one_good_item_buys_no_easier_review_and_hides_no_deny():
    easy = rule("review", INSIDE[0], team="inside")
    mixed = proposal({"to": ["ann@bank.example", "eve@shop.example"]})
    assert ruling([easy, rule("review", approvals=3)], mixed).route.approvals == 3
    assert ruling([easy, rule("review", team="other")], mixed).route.team == "inside"
    assert "rule 2 would deny it" in ruling([easy, rule("deny")], mixed).cause
    assert ruling([easy, rule("deny")], proposal({"to": ["ann@bank.example"]})).cause == ""


def test_contains_takes_its_value_literally():
    rules = [rule("deny", "argument command contains rm -rf (*), [now]"), ANYTHING]
    assert [verdict(rules, command=text) for text in ("sudo rm -rf (*), [now]", "rm -rf n")] == ["deny", "allow"]


@given(st.text(r"ab1.*+?()[]{}|^$\-,:<>PpQExiz", min_size=1, max_size=12), st.text(max_size=8))
def test_any_pattern_is_either_refused_or_usable(pattern, text):
    try:
        rules = [Rule.model_validate(rule("deny", f"argument a matches {pattern}"))]
    except ValidationError as error:
        assert "the pattern" in str(error)  # noqa: PT017
    else:
        assert verdict(rules, a=text) in ("deny", "review")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("^(?!ann).*", "looks ahead or behind"),
        (r"(a)\1", "invalid escape"),
        ("*@bank.example", "starts with a star"),
        ("(drop", r"missing \)"),
        (r"\pL{100}", "too large"),
        ("((a{100}){100}){100}", "cannot be used"),
        ("a" * 501, "longer than 500"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(ValidationError, match=cause):
        Rule.model_validate(rule("deny", f"argument a matches {pattern}"))


NOISE = "".join(random.Random(1).choices("ab", k=900_000))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("(a+)+$", "a" * 900_000 + "!"),
        ("(a|aa|a?)*(.*)*x", "a" * 900_000),
        ("[ab]*a[ab]{900}x", NOISE),
        ("[ab]*a[ab]{900}x", NOISE[:15_000]),
        (r"^[\w.]+@bank\.example$", "a@" * 400_000),
        (r"^[\w.]+@bank\.example$", '"' * 400_000 + "@"),
        (r"\s+DROP", " " * 900_000),
        ("DROP", "\ufdfa" * 100_000),
        ("DROP", "".join(map(chr, range(0x20000, 0x2A000)))),
        ("DROP", [f"{number}@a" for number in range(50_000)]),
    ],
    ids=range(10),
)
def test_a_hostile_pattern_or_text_finishes_quickly(pattern, text):
    asked = proposal({"to": text})
    started = time.process_time()
    found = ruling([rule("review", f"argument to matches {pattern}", approvals=2)], asked)
    assert time.process_time() - started < 3
    assert found.rule is None


def test_text_that_is_too_long_to_search_goes_to_a_person():
    found = ruling([rule("deny", "argument a matches [ab]{900}x"), ANYTHING], proposal({"a": NOISE}))
    assert (found.verdict, "too long" in found.cause) == ("review", True)


def test_a_text_rule_is_called_unreachable_only_if_it_is():
    def warned(*rules):
        return list(unreachable([Rule.model_validate(each) for each in rules]))

    assert warned(rule("deny", DROP), rule("review", DROP, "action is run")) == [2]
    assert warned(rule("deny", "action is run"), rule("review", DROP, "action is run")) == [2]
    assert warned(rule("deny", DROP), rule("review", "argument sql contains DELETE"), ANYTHING) == []
    assert warned(rule("allow", INSIDE[0]), rule("deny", INSIDE[0])) == []


def test_a_pile_of_accents_finishes_quickly():
    started = time.process_time()
    assert verdict([rule("allow", DROP)], sql="DROP" + "\u0301" * 100_000 + "\u0316" * 100_000) == "allow"
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^https://bank\.example/", "https://evil.example/?q=(https://bank.example/@)"),
        ("^[^;&|]*$", "ls$@;reboot$@"),
        ("^SELECT[^;]*$", "DELETE/**/FROM/**/t/*(SELECT@)*/"),
        (r"^[\w@.]+$", "reboot # <ann@bank.example>"),
    ],
)
def test_an_at_sign_does_not_cut_other_text_into_pieces(pattern, text):
    for name in ("command", "text_to_run"):
        assert verdict([rule("allow", f"argument {name} matches {pattern}")], **{name: text}) == "review"
        assert verdict([rule("deny", f"argument {name} does_not_match {pattern}"), ANYTHING], **{name: text}) != "allow"
    assert verdict([rule("allow", "argument package matches ^@bank/")], package="@bank/ui") == "allow"


@pytest.mark.parametrize("name", ["attendees", "to_addrs", "cc_list", "people"])
def test_an_outsider_is_seen_under_any_name(name):
    outside = [rule("deny", f"argument {name} does_not_contain @bank.example"), ANYTHING]
    shop = [rule("deny", rf"argument {name} matches @shop\.example$"), ANYTHING]
    mixed = "Eve <eve@shop.example>, ann@bank.example"
    for value in (mixed, ["Eve <eve@bank.example.org>"], "eve＠shop.example，ann@bank.example"):
        assert verdict(outside, **{name: value}) != "allow"
    assert verdict(shop, **{name: mixed}) == "deny"
    assert verdict(outside, **{name: "Ann <ann@bank.example>, bo@bank.example"}) == "allow"


def test_a_domain_without_its_at_sign_must_end_the_address_too():
    rules = [rule("allow", "argument to contains bank.example")]
    others = ["eve@bank.example.org", "bank.example@shop.example", "eve@notbank.example"]
    assert [verdict(rules, to=to) for to in ("ann@bank.example", *others)] == ["allow", *["review"] * 3]


@pytest.mark.parametrize("to", ["", "Lee, Ann <ann@bank.example>", "root, ann@bank.example"])
def test_a_recipient_that_cannot_be_read_goes_to_a_person(to):
    assert verdict([rule("deny", OUTSIDE[0]), ANYTHING], to=to) == "review"


@pytest.mark.parametrize(
    ("value", "text"), [("Газпром", "газпром"), ("Сбербанк", "СБЕРБАНК"), ("ΑΘΗΝΑ", "αθηνα"), ("Газпром", "газ пром")]
)
def test_case_gets_past_no_deny_in_another_alphabet(value, text):
    for test in ("is", "contains"):
        assert verdict([rule("deny", f"argument name {test} {value}"), ANYTHING], name=text) != "allow"


@pytest.mark.parametrize(
    ("condition", "text"), [("contains |", "ls -la"), ("contains | sh", "npm publish"), ("is_one_of IR, KP", "LR")]
)
def test_ordinary_text_is_no_disguise(condition, text):
    assert verdict([rule("deny", f"argument a {condition}"), ANYTHING], a=text) == "allow"


def test_a_rules_own_deadline_holds_in_any_case():
    rules = [rule("review", DROP, deadline_minutes=2880)]
    assert {ruling(rules, proposal({"sql": sql})).route.deadline_minutes for sql in ("DROP t", "drop t")} == {2880}


def test_a_stricter_rule_below_a_milder_one_is_warned_of():
    def warned(*rules):
        return [number for number, _ in warnings_about(Terms(otherwise=OTHERWISE, rules=rules))]

    mild = rule("review", "action is run", DROP)
    deny, two = rule("deny", "argument sql contains DELETE"), rule("review", "duplicate is yes", approvals=2)
    assert (warned(mild, deny), warned(mild, two), warned(deny, two, mild)) == ([2], [2], [])
    assert warned(mild, rule("review", "action is pay", "duplicate is yes", approvals=2)) == []


def test_a_rule_that_names_no_action_is_warned_of_the_others():
    recent = [proposal({"sql": "x"}, "run"), proposal({"to": "x"}, "mail")]
    ((_, warning),) = warnings_about(Terms(otherwise=OTHERWISE, rules=[rule("deny", DROP)]), recent)
    assert "“mail” would be in doubt" in warning
