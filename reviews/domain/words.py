"""Turning names from code into words for people."""

import re
from collections.abc import Iterable

_ACRONYMS = frozenset({"api", "bic", "iban", "pdf", "sql", "url", "vat"})


def label(name: str) -> str:
    """Turn a name into words: `send_email` and `sendEmail` both read "Send email"."""
    spaced = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: " " + found[0].lower(), name)
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in spaced.replace("_", " ").split()) or name
    return words[:1].upper() + words[1:]


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def listed(items: Iterable[str], conjunction: str = "or") -> str:
    *rest, last = list(items) or ["nothing"]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def node_label(node: str) -> str:
    """Turn a node's name into words. LangChain names a middleware's nodes `SomeMiddleware.after_model`."""
    owner = node.partition(".")[0]
    if owner == "HumanInTheLoopMiddleware":
        return "Review"
    is_a_hook = owner.endswith("Middleware") or node.partition(".")[2].startswith(("before_", "after_"))
    return label(owner.removesuffix("Middleware") if is_a_hook else node)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def minutes_as_words(minutes: int) -> str:
    return counted(minutes, "minute") if minutes % 60 else counted(minutes // 60, "hour")


def words_of(name: str) -> list[str]:
    """The lower-case words of a name from code: `order.totalEur` has order, total and eur."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
