"""Reading whom to invite from a typed or pasted list, or from a CSV as people save it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from ..batches.csv_tables import CsvLine, column_key, read_table
from ..domain.errors import Invalid
from ..domain.words import shorten

MOST_PEOPLE = 200
LONGEST_LIST = 100_000
_LONGEST_ADDRESS = 150
_SPELLINGS = {
    "email": ("email", "emails", "emailaddress", "emailaddresses", "mail", "address", "workemail"),
    "name": ("name", "fullname", "displayname"),
    "first name": ("firstname", "givenname", "forename"),
    "last name": ("lastname", "familyname", "surname"),
    "role": ("role",),
    "team": ("team", "teams", "teamname"),
}
_COLUMNS = {spelling: column for column, spellings in _SPELLINGS.items() for spelling in spellings}
# Whatever stands between separators. Inside quotation marks, a separator is part of a name.
_ENTRY = re.compile(r'(?:"[^"]*"|[^,;\t])+')
_MAIL_HEADER = re.compile(r"^\s*(?:to|cc|bcc):", re.IGNORECASE)


@dataclass(frozen=True)
class Invitee:
    line: int
    email: str
    name: str = ""
    role: str = ""
    teams: str = ""
    """The role and the teams are as the list wrote them, and empty if it did not."""


class BadLines(Invalid):
    """Some lines of a list cannot be used. Each fault names its line and the cause."""

    def __init__(self, faults: Sequence[str]) -> None:
        super().__init__(" ".join(faults))
        self.faults = faults


def read_invitees(text: str) -> list[Invitee]:
    """Read a table whose header has a column of email addresses, or else a plain list. Raises Invalid."""
    if len(text) > LONGEST_LIST:
        raise Invalid(f"It has over {LONGEST_LIST:,} characters. Invite up to {MOST_PEOPLE} people at a time.")
    is_a_table = _has_a_header(text)
    invitees = list(_from_table(text) if is_a_table else _from_list(text))
    if not invitees:
        raise Invalid("There is nobody in it. Give at least one email address.")
    if len(invitees) > MOST_PEOPLE:
        raise Invalid(f"It has {len(invitees):,} entries. Invite up to {MOST_PEOPLE} people at a time.")
    faults = [_not_an_address(each, is_in_a_table=is_a_table) for each in invitees if not _is_address(each.email)]
    if faults:
        raise BadLines(faults)
    return invitees


def _has_a_header(text: str) -> bool:
    """Whether a line that names a column of addresses comes before the first address."""
    for line in text.split("\n"):
        if any(_is_address(each.email) for each in _from_list(line)):
            return False
        if any(column_key(cell) in _SPELLINGS["email"] for cell in re.split(r"[,;|\t]", line)):
            return True
    return False


def _from_table(text: str) -> Iterator[Invitee]:
    try:
        table = read_table(text, _COLUMNS)
    except Invalid as fault:
        raise Invalid(f"The table cannot be read: {fault}.") from None
    columns = _columns_of(table.header)
    for row in table.rows:
        cells = _cells_of(row, columns)
        name_given, email = _split_mailbox(cells.get("email", ""))
        whole_name = f"{cells.get('first name', '')} {cells.get('last name', '')}".strip()
        name = cells.get("name") or whole_name or name_given
        yield Invitee(row.number, email, name, cells.get("role", ""), cells.get("team", ""))


def _columns_of(header: CsvLine) -> dict[int, str]:
    """Each headed column by its place. One that is not needed is called ""."""
    columns: dict[int, str] = {}
    has_several_emails = sum(column_key(heading) in _SPELLINGS["email"] for heading in header.cells) > 1
    for place, heading in enumerate(header.cells):
        if not heading.strip():
            continue
        column = _COLUMNS.get(column_key(heading), "")
        if has_several_emails and column_key(heading) == "address":  # Then it is a postal one.
            column = ""
        if not column and _may_grant_access(column_key(heading)):
            raise Invalid(
                f"Line {header.number}: the column “{shorten(heading, 60)}” may be meant as Role or Team. "
                "Give it that heading, or remove it."
            )
        if column and column in columns.values():
            raise Invalid(f"Line {header.number}: two columns give the {column}. Remove one.")
        columns[place] = column
    return columns


def _may_grant_access(heading: str) -> bool:
    """Whether passing over this column could give people a role or a team that was not meant."""
    words = ("role", "team", "group")
    return any(word in heading for word in words) or bool(get_close_matches(heading[:20], words, cutoff=0.75))


def _cells_of(row: CsvLine, columns: dict[int, str]) -> dict[str, str]:
    cells = {}
    for place, cell in enumerate(row.cells):
        if place in columns:
            cells[columns[place]] = " ".join(cell.split())
        elif cell.strip():
            raise Invalid(
                f"Line {row.number}: “{shorten(cell, 60)}” is under no heading. "
                "Give each person a row, and put quotation marks round a value that has a comma."
            )
    return cells


def _from_list(text: str) -> Iterator[Invitee]:
    for number, line in enumerate(text.split("\n"), 1):
        for entry in _ENTRY.findall(_MAIL_HEADER.sub("", line)):
            words = entry.split()
            # Spaces separate bare addresses too.
            mailboxes = words if all("@" in word and "<" not in word for word in words) else [" ".join(words)]
            for mailbox in mailboxes:
                name, email = _split_mailbox(mailbox)
                yield Invitee(number, email, name)


def _split_mailbox(text: str) -> tuple[str, str]:
    """The name and the address in `Name <address>`, or else no name and the whole text."""
    name, bracket, address = text.strip('"').rpartition("<")
    name = name.strip(" \"'")
    address = address.removesuffix(">").strip() if bracket else address
    if name.lower() == address.lower():  # Mail programs write the address twice for someone with no name.
        name = ""
    if "@" in name:  # A separator is missing, and the first address must not be lost as a name.
        return "", text
    return name, address.lower().removeprefix("mailto:") if "@" in address else address


def _is_address(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    # These may be in an address, but are far likelier a bullet or a separator. An account is never deleted.
    return text[0].isalnum() and "|" not in text and text.isprintable() and len(text) <= _LONGEST_ADDRESS


def _not_an_address(invitee: Invitee, *, is_in_a_table: bool) -> str:
    if not invitee.email:
        return f"Line {invitee.line}: the email address is missing."
    fault = f"Line {invitee.line}: “{shorten(invitee.email, 60)}” is not an email address."
    is_a_slip = " " not in invitee.email and ("@" in invitee.email or "." in invitee.email)
    if is_in_a_table or is_a_slip:
        return fault
    return f'{fault} Write a name as "Smith, Dana" <dana@example.com>, or give a table a header with Email in it.'
