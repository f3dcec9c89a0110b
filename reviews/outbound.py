"""One message as an email, a signed webhook or a chat post. The only code that calls an admin's addresses."""

import json
import smtplib
from html import escape
from typing import Any

import httpx
from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import EmailMessage
from django.utils import timezone
from standardwebhooks import Webhook

from .domain.errors import describe_error
from .domain.values import JsonObject
from .models import Address, AddressKind, Dispatch

PASSWORD_RESET = "password.reset"
_TIMEOUT_SECONDS = 10


class _ResetKeys(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        """So that a link does not outlive a deactivation."""
        return f"{super()._make_hash_value(user, timestamp)}:{user.logins_ended}"


RESET_KEYS = _ResetKeys()


class NotSent(Exception):
    def __init__(self, cause: str, *, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final


def transmit(dispatch: Dispatch) -> None:
    address, person, link = dispatch.address, dispatch.person, settings.MEREHAVEN_URL + dispatch.path
    recipient = address or person
    assert recipient is not None
    if not recipient.is_active:
        raise NotSent(f"{recipient} has been deactivated.", is_final=True)
    if person and dispatch.event == PASSWORD_RESET:  # Made only now, so that no admin can read it in a table.
        link += f"sign-in/reset/{person.pk}/{RESET_KEYS.make_token(person)}/"
    if person:
        _email(person.email, dispatch, link)
    elif address and address.kind == AddressKind.EMAIL:
        _email(address.target, dispatch, link)
    elif address:
        _post(address, dispatch, json.dumps(_body(AddressKind(address.kind), dispatch, link)))


def _email(to: str, dispatch: Dispatch, link: str) -> None:
    if not settings.MEREHAVEN_EMAIL_URL:
        raise NotSent("No mail server is set. Set MEREHAVEN_EMAIL_URL.", is_final=True)
    headers = {"Message-ID": f"<{dispatch.pk}@merehaven>", "Auto-Submitted": "auto-generated"}
    topic = "Reset your password" if dispatch.event == PASSWORD_RESET else dispatch.text
    subject = " ".join(f"[Merehaven] {topic}".split())
    try:
        if not EmailMessage(subject, f"{dispatch.text}\n\n{link}\n", to=[to], headers=headers).send():
            raise NotSent("There is no email address to send to.", is_final=True)
    except (smtplib.SMTPException, OSError, ValueError) as error:
        raise NotSent(f"The mail server did not take it. {describe_error(error, limit=200)}") from None


def _body(kind: AddressKind, dispatch: Dispatch, link: str) -> JsonObject:
    if kind is AddressKind.SLACK:
        return {"text": f"{escape(dispatch.text, quote=False)} {link}", "mrkdwn": False}
    if kind is AddressKind.TEAMS:
        card = {
            "type": "AdaptiveCard",
            "version": "1.2",
            # Unlike a TextBlock, a TextRun is not read as Markdown.
            "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": dispatch.text}]}],
            "actions": [{"type": "Action.OpenUrl", "title": "Open in Merehaven", "url": link}],
        }
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        return {"type": "message", "attachments": [attachment]}
    data = {"text": dispatch.text, "url": link} | dispatch.ids
    return {"type": dispatch.event, "timestamp": dispatch.created_at.isoformat(), "data": data}


def _post(address: Address, dispatch: Dispatch, body: str) -> None:
    message_id, now = f"msg_{dispatch.pk.hex}", timezone.now()
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(address.secret).sign(message_id, now, body),
    }
    try:
        # The reply's body is never read, and a redirect is never followed.
        with httpx.stream("POST", address.target, content=body, headers=headers, timeout=_TIMEOUT_SECONDS) as reply:
            if not reply.is_success:
                raise NotSent(f"The receiver answered {reply.status_code}.", is_final=reply.status_code == 410)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        cause = describe_error(error, limit=200).replace(address.target, "its address")
        raise NotSent(f"The receiver could not be reached. {cause}") from None
