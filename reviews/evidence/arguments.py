"""What each argument of an action holds, as its author has said or else as its name and value suggest."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from stdnum.iso7064 import mod_97_10

from ..domain.amounts import NumberStyle, format_money
from ..domain.displays import ActionDisplay, ArgumentDisplay, Kind
from ..domain.proposals import Proposal
from ..domain.values import Json, JsonObject, as_text
from ..domain.words import label, words_of
from ..rules.numbers import MINOR_UNIT_WORDS, amount_in, currency_called, is_money_word, number_in

CODE_KINDS = (Kind.SQL, Kind.SHELL, Kind.CODE, Kind.PATCH, Kind.OLD_TEXT, Kind.NEW_TEXT)
PROSE_KINDS = (*CODE_KINDS, Kind.MARKDOWN, Kind.EMAIL_SUBJECT, Kind.EMAIL_BODY)
"""The kinds that are written afresh each time, and so are never compared."""
PATH_NAMES = ("file_path", "path", "file", "filename", "file_name", "filepath", "target_file")

_IBAN = re.compile(r"[A-Za-z]{2}[0-9]{2}(?: ?[A-Za-z0-9]){11,30}")
_SQL = re.compile(
    r"\s*(?:--|/\*|select\b.*\bfrom\b|with\s+\w+\s+as\b|insert\s+into|update\s+\S+\s+set\b|delete\s+from|truncate\b"
    r"|merge\s+into|(?:create|alter|drop)\s+(?:table|index|view|schema|database|role|user|unique|or)\b|grant\b|revoke\b)",
    re.IGNORECASE | re.DOTALL,
)
_PATCH = re.compile(r"^@@ -\d|\A\*\*\* Begin Patch|\Adiff --git ", re.MULTILINE)
_OPPOSITES = {"old": "new", "before": "after", "search": "replace", "find": "replace", "original": "updated"}
_TEXT_WORDS = {"string", "str", "text", "content", "code", "source", "body", "snippet"}
_SHELL_WORDS = {"command", "commands", "cmd", "shell", "bash"}
_BODY_WORDS = {"body", "message", "text", "content", "html"}
_RECIPIENT_WORDS = {"to", "recipient", "recipients"}
_SECRET = re.compile(r"password|passwd|passphrase|secret|token$|api_?key|credential|private_?key|authorization")
_LONGEST_VALUE = 120
_MOST_SIBLINGS = 30
"""How many of an object's fields are looked at to tell the kind of one."""


@dataclass(frozen=True)
class Argument:
    name: str
    label: str
    kind: Kind
    value: Json
    currency: str = ""
    """For money, where it is known."""

    @property
    def amount(self) -> Decimal | None:
        return _plain_amount(self.value, self.currency) if self.kind is Kind.MONEY else None

    @property
    def is_short(self) -> bool:
        """Whether it is one number or one short line, such as could be looked up or put in a title."""
        if self.kind in PROSE_KINDS or isinstance(self.value, bool):
            return False
        if isinstance(self.value, str):
            return bool(self.value.strip()) and len(self.value) <= _LONGEST_VALUE and "\n" not in self.value
        return isinstance(self.value, int | float)

    def written(self, style: NumberStyle = NumberStyle.POINT) -> str:
        """Its value as text: money with its currency, and an IBAN in groups of four."""
        if self.amount is not None and self.currency:
            return format_money(self.amount.normalize(), self.currency, style)
        if self.kind is Kind.IBAN and is_iban(self.value):
            return " ".join(re.findall(".{1,4}", self.value.replace(" ", "")))
        return style.typed(as_text(self.value)) if isinstance(self.value, float) else as_text(self.value)


def _plain_amount(value: Json, currency: str) -> Decimal | None:
    """A number that can be written as money. Text such as "1.250" can be read two ways, and so stays as it is."""
    number = number_in(value)
    if number is None or abs(number.adjusted()) >= 24:
        return None
    return number if amount_in(value, currency or "XXX") == number else None


def is_iban(value: Json) -> bool:
    """Whether the text has the shape of an IBAN. Its check digits may be wrong."""
    return isinstance(value, str) and bool(_IBAN.fullmatch(value))


def is_valid_iban(value: Json) -> bool:
    return is_iban(value) and _has_right_check_digits(value)


def _has_right_check_digits(text: str) -> bool:
    compact = text.replace(" ", "").upper()
    return bool(mod_97_10.is_valid(compact[4:] + compact[:4]))


def is_secret(name: str) -> bool:
    return bool(_SECRET.search("_".join(words_of(name))))


def arguments_of(proposal: Proposal, display: ActionDisplay, args: JsonObject | None = None) -> list[Argument]:
    """The arguments of the proposal's action, or of an edit of them, in the order in which they are shown."""
    if proposal.action is None:
        return []
    args = proposal.action.args if args is None else args
    amount = proposal.amount
    arguments = []
    for name in dict.fromkeys([*(name for name in display.arguments if name in args), *args]):
        declared = display.arguments.get(name, ArgumentDisplay())
        kind = declared.kind
        currency = ""
        if amount and amount.argument == name:
            kind = Kind.MONEY
            currency = amount.currency
        elif name in proposal.documents:
            kind = kind or Kind.MARKDOWN
        found = argument_named(name, args, kind=kind, currency=currency, action_name=proposal.action.name)
        arguments.append(Argument(name, declared.label or found.label, found.kind, found.value, found.currency))
    return arguments


def argument_named(
    name: str, fields: JsonObject, *, kind: Kind | None = None, currency: str = "", action_name: str = ""
) -> Argument:
    """One of an object's fields. Its kind is worked out unless it is given."""
    value = fields[name]
    words = words_of(name)
    named_currency = _currency_in(words)
    if kind is None and named_currency and number_in(value) is not None:
        kind = Kind.MONEY
    if kind is not Kind.MONEY:
        is_text = isinstance(value, str)
        kind = kind if kind and is_text else _kind_of(name, fields, action_name) if is_text else Kind.TEXT
        return Argument(name, label(name), kind, value)
    currency = currency or named_currency or _currency_beside(fields)
    is_in_symbol = currency == named_currency and _plain_amount(value, currency) is not None
    return Argument(name, label("_".join(words[:-1]) if currency and is_in_symbol else name), kind, value, currency)


def _currency_in(words: list[str]) -> str:
    """The currency that ends a name such as `total_eur`. A name that could be a rate's, or count cents, has none."""
    is_plain = len(words) > 1 and is_money_word(words[-2]) and MINOR_UNIT_WORDS.isdisjoint(words)
    return currency_called(words[-1]) if is_plain and not {"thousands", "millions", "k", "m"} & {*words} else ""


def _currency_beside(fields: JsonObject) -> str:
    given = fields.get("currency")
    return currency_called(given.lower()) if isinstance(given, str) else ""


def _kind_of(name: str, fields: JsonObject, action_name: str) -> Kind:
    """The kind of an argument that holds text."""
    text = fields[name]
    words = set(words_of(name))
    tool_words = set(words_of(action_name))
    if is_valid_iban(text) or ("iban" in words and is_iban(text)):
        return Kind.IBAN
    if kind := _old_or_new(name, fields) or _email_part(words, fields, tool_words):
        return kind
    if words & {"patch", "diff"} or _PATCH.search(text[:5000]):
        return Kind.PATCH
    if "sql" in words or (words & {"query", "statement"} and ("sql" in tool_words or _SQL.match(text[:2000]))):
        return Kind.SQL
    if words & _SHELL_WORDS and len(words) <= 2:
        return Kind.SHELL
    is_a_files_text = bool(words & _TEXT_WORDS) and any(path in fields for path in PATH_NAMES)
    is_a_program = bool(words & {"code", "script"}) and bool(re.search(r"[\n(=]", text))
    return Kind.CODE if is_a_files_text or is_a_program else Kind.TEXT


def _old_or_new(name: str, fields: JsonObject) -> Kind | None:
    """The kind of an argument that is one half of a replacement, such as `old_string` beside `new_string`."""
    first, *rest = words_of(name) or [""]
    for old, new in _OPPOSITES.items():
        if first in (old, new):
            wanted = [new if first == old else old, *rest]
            siblings = islice(fields.items(), _MOST_SIBLINGS)
            other = next((item for key, item in siblings if words_of(key) == wanted), None)
            is_text = isinstance(other, str) and (_TEXT_WORDS.intersection(rest) or "\n" in other + fields[name])
            if is_text:
                return Kind.OLD_TEXT if first == old else Kind.NEW_TEXT
    return None


def _email_part(words: set[str], fields: JsonObject, tool_words: set[str]) -> Kind | None:
    if words != {"subject"} and not (words and words <= _BODY_WORDS):
        return None
    has_recipient = any(_RECIPIENT_WORDS.intersection(words_of(key)) for key in islice(fields, _MOST_SIBLINGS))
    is_mail_tool = any("mail" in word for word in tool_words)
    if not (is_mail_tool or (has_recipient and "subject" in fields)):
        return None
    return Kind.EMAIL_SUBJECT if "subject" in words else Kind.EMAIL_BODY
