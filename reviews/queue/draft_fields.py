"""What a draft of the review screen holds: the decision form, the version it was made from, and side notes."""

from collections.abc import Mapping, Sequence

Fields = dict[str, list[str]]

VERSION = "version"
COMMENT = "note_comment"
_BLIND_VIEW = ("view", "amount")


def _is_note(name: str) -> bool:
    return name.startswith("note_") or name in _BLIND_VIEW


def notes_in(fields: Mapping[str, Sequence[str]]) -> Fields:
    """What was typed beside the decision: a comment, the side forms and a blind view."""
    return {name: list(texts) for name, texts in fields.items() if _is_note(name)}


def decision_in(fields: Mapping[str, Sequence[str]]) -> Fields:
    """The decision form with its version. Empty if the page had no such form."""
    found = {name: list(texts) for name, texts in fields.items() if not _is_note(name)}
    return found if found.keys() - {VERSION} else {}


def version_in(fields: Mapping[str, Sequence[str]]) -> int:
    """The version of the proposal that the form was made from, or 1 if it does not say."""
    text = "".join(fields.get(VERSION, ())[-1:])
    return int(text) if text.isdecimal() and len(text) < 6 else 1


def is_filled(texts: Sequence[str]) -> bool:
    return bool("".join(texts).strip())
