"""The notes that people attach to what they do."""

from ..domain.decisions import MAX_MESSAGE_LENGTH
from ..domain.errors import Invalid
from ..domain.values import require_exact


def check_message(message: str, *, required: bool = False) -> None:
    require_exact(message, field="message")
    if required and not message.strip():
        raise Invalid.at("message", "Write a message that says why.")
    if len(message) > MAX_MESSAGE_LENGTH:
        raise Invalid.at("message", f"The message is longer than {MAX_MESSAGE_LENGTH:,} characters.")
