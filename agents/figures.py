"""Checking the figures in a text against the records that it was written from."""

import json
import re
from decimal import Decimal

_FIGURE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def _figures(text: str) -> dict[Decimal, str]:
    return {Decimal(found.replace(",", "")): found for found in _FIGURE.findall(text)}


def stray_figure(text: str, records: object) -> str:
    """A complaint about the first figure that the records lack, or nothing. 1,250 is the same figure as 1250.00."""
    known = _figures(json.dumps(records, ensure_ascii=False, default=str))
    stray = next((written for value, written in _figures(text).items() if value not in known), "")
    return stray and f"The figure {stray[:20]} is not in the records."
