"""Inventing a personal detail of the same shape as a real one."""

import re
from datetime import date, timedelta
from itertools import count, cycle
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
    """Words come in turn as first and last names, since that is how they were found."""
    taken = {detail.casefold() for detail in details}
    pools = [[name for name in names.split() if name.casefold() not in taken] or ["Lee"] for names in (_FIRST, _LAST)]
    first, last = (cycle(dice.sample(pool, len(pool))) for pool in pools)
    turns = count()
    found = {}
    for detail in details:
        if "@" in detail:
            found[detail] = f"{dice.choice(pools[0])}.{dice.choice(pools[1])}@{dice.choice(_MAIL_HOSTS)}".lower()
        elif day := _other_day(detail, dice):
            found[detail] = day
        elif re.match(r"[A-Za-z]{2}\d\d", detail):  # An IBAN, whose bank's letters are not a street.
            found[detail] = _other_digits(detail, dice)
        elif re.search(r"\d", detail) and re.search(r" [^\W\d_]{4}", detail):
            town = f", {dice.choice(_TOWNS)}" * ("," in detail)
            found[detail] = f"{dice.randint(2, 140)} {dice.choice(pools[1])} {dice.choice(_ROADS)}{town}"
        elif re.search(r"\d", detail):
            found[detail] = _other_digits(detail, dice)
        else:
            name = next(last if next(turns) % 2 else first)
            found[detail] = name.upper() if detail.isupper() else name.lower() if detail.islower() else name
    return found


def _other_day(text: str, dice: Random) -> str:
    """Near enough for an age to stay plausible. "" if the text is not a date."""
    iso = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text)
    british = re.fullmatch(r"(\d\d)/(\d\d)/(\d{4})", text)
    try:
        day = date(*map(int, iso.groups() if iso else british.groups()[::-1] if british else (0, 0, 0)))
        return (day + timedelta(days=dice.choice([-1, 1]) * dice.randint(40, 700))).strftime(
            "%F" if iso else "%d/%m/%Y"
        )
    except (ValueError, OverflowError):
        return ""


def _other_digits(text: str, dice: Random) -> str:
    """Padding zeros and a long number's prefix stay, or a stand-in would look unlike the real ones."""

    def other(run: re.Match[str]) -> str:
        size = min(len(run[0]), max(3, len(run[0].lstrip("0")) - 2 * (len(run[0]) >= 8)))
        return run[0][:-size] + str(dice.randrange(10 ** (size - 1), 10**size))

    while (made := re.sub(r"\d+", other, text)) == text:
        continue
    return made
