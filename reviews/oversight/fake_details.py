"""Inventing a personal detail of the same shape as a real one."""

import re
from datetime import date, timedelta
from itertools import cycle
from random import Random

_FIRST = """
    Alana Bryn Cormac Delia Emeka Farida Gwil Hana Ivo Juno Kiran Leona Adam Beth Chloe Daniel Ewa Fraser Grace Hamid
    Isla James Katie Liam Maya Nadia Owen Paula Ravi Sara Theo Uma Victor Wendy Yusuf Zara Colin Dina Ellis Freya
"""
_LAST = """
    Ashdown Brannock Corrie Dunmore Ellwood Farrant Garside Hallam Iveson Jarrold Ahmed Baker Chen Davies Evans Fisher
    Gill Hughes Iqbal Jones Kaur Lewis Mensah Novak Osman Patel Reid Shaw Turner Usher Vance Walsh Young Moss Lloyd
"""
_ROADS = ("Road", "Lane", "Street", "Close", "Avenue")
_TOWNS = ("Leeds", "Bristol", "Derby", "Exeter", "Norwich", "Swansea", "Dundee", "Reading", "York", "Luton")
_MAIL_HOSTS = ("gmail.com", "outlook.com", "icloud.com", "yahoo.com")


def fake_details(details: list[str], dice: Random) -> dict[str, str]:
    """Map each detail to an invented one. Plain words become first and last names in turn, as they were found."""
    taken = {detail.casefold() for detail in details}
    pools = [[name for name in names.split() if name.casefold() not in taken] or ["Lee"] for names in (_FIRST, _LAST)]
    turns = cycle([cycle(dice.sample(pool, len(pool))) for pool in pools])
    found = {}
    for detail in details:
        if "@" in detail:
            found[detail] = f"{dice.choice(pools[0])}.{dice.choice(pools[1])}@{dice.choice(_MAIL_HOSTS)}".lower()
        elif day := _other_day(detail, dice):
            found[detail] = day
        elif re.match(r"[A-Za-z]{2}\d\d", detail):  # An IBAN, whose bank's letters are not a street.
            found[detail] = _other_digits(detail, dice)
        elif re.search(r"\d", detail) and re.search(r" [^\W\d_]{4}", detail):
            town = dice.choice(_TOWNS)
            found[detail] = f"{dice.randint(2, 140)} {dice.choice(pools[1])} {dice.choice(_ROADS)}"
            if "," in detail:
                found[detail] += f", {town}"
        elif re.search(r"\d", detail):
            found[detail] = _other_digits(detail, dice)
        else:
            names = next(turns)
            found[detail] = _in_case_of(detail, next(names))
    return found


def _in_case_of(detail: str, name: str) -> str:
    if detail.isupper():
        return name.upper()
    return name.lower() if detail.islower() else name


def _other_day(text: str, dice: Random) -> str:
    """Another date, near enough for an age to stay plausible. "" if the text is not a date."""
    iso = re.fullmatch(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)", text)
    parts = iso or re.fullmatch(r"(?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4})", text)
    if not parts:
        return ""
    try:
        day = date(int(parts["year"]), int(parts["month"]), int(parts["day"]))
        day += timedelta(days=dice.choice([-1, 1]) * dice.randint(40, 700))
        return day.strftime("%F" if iso else "%d/%m/%Y")
    except (ValueError, OverflowError):
        return ""


def _other_digits(text: str, dice: Random) -> str:
    """Change the digits. Padding zeros and a long number's prefix stay, so that it looks like a real one."""

    def other(run: re.Match[str]) -> str:
        prefix = 2 if len(run[0]) >= 8 else 0
        size = min(len(run[0]), max(3, len(run[0].lstrip("0")) - prefix))
        return run[0][:-size] + str(dice.randrange(10 ** (size - 1), 10**size))

    while (made := re.sub(r"\d+", other, text)) == text:
        continue
    return made
