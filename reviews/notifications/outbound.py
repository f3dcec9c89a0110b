"""One message as an email, a signed webhook or a chat post. The only code that calls an admin's addresses."""

import asyncio
import json
import threading
from collections import Counter
from concurrent.futures import Future, wait
from datetime import timedelta
from html import escape
from http import HTTPStatus
from typing import Any

import httpx
from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import EmailMessage
from django.utils import timezone
from standardwebhooks import Webhook

from ..core.retry_after import seconds_asked_for
from ..domain.errors import describe_error
from ..domain.values import JsonObject
from ..models import Address, AddressKind, Dispatch

PASSWORD_RESET = "password.reset"
NO_EMAIL = "No email is sent. Set MEREHAVEN_EMAIL_URL or MEREHAVEN_EMAIL_BACKEND, and restart."
ATTEMPT_SECONDS: float = 20
"""For the whole of an attempt. A timeout on each read would never end one whose receiver drips bytes."""

_OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_WAIT_IF_OVERLOADED = timedelta(seconds=5)

# Mail servers limit each sender's connections. An email that is slow gives up its turn, so as to hold up no other.
_mail_turns = threading.Semaphore(3)
_TURN_SECONDS = 2
_MOST_UNFINISHED_EMAILS = 8
_unfinished_emails: Counter[str] = Counter()
_unfinished_lock = threading.Lock()


class ResetKeys(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        """Also hash `logins_ended`, so that a link does not outlive a deactivation."""
        return f"{super()._make_hash_value(user, timestamp)}:{user.logins_ended}"


RESET_KEYS = ResetKeys()


class NotSent(Exception):
    """An attempt failed. `wait` is how long the receiver asked to be left alone."""

    def __init__(self, cause: str, *, is_final: bool = False, wait: timedelta | None = None) -> None:
        super().__init__(cause)
        self.is_final = is_final
        self.wait = wait


class ReceiverGone(NotSent):
    """The receiver wants no more messages."""


def transmit(dispatch: Dispatch) -> None:
    address = dispatch.address
    person = dispatch.person
    link = settings.MEREHAVEN_URL + dispatch.path
    recipient = address or person
    assert recipient is not None
    if not recipient.is_active:
        raise NotSent(f"{recipient} has been deactivated.", is_final=True)
    if person and dispatch.event == PASSWORD_RESET:  # Made only now, so that no admin can read it in a table.
        link += f"sign-in/reset/{person.pk}/{RESET_KEYS.make_token(person)}/"
    if person:
        _email(dispatch.email or person.email, dispatch, link)
    elif address and address.kind == AddressKind.EMAIL:
        _email(address.target, dispatch, link)
    elif address:
        _post(address, dispatch, json.dumps(_body(AddressKind(address.kind), dispatch, link)))


def _email(to: str, dispatch: Dispatch, link: str) -> None:
    if not settings.MEREHAVEN_SENDS_EMAIL:
        raise NotSent(NO_EMAIL, is_final=True)
    if not to:
        raise NotSent("There is no email address to send to.", is_final=True)
    headers = {"Message-ID": f"<{dispatch.pk}@merehaven>", "Auto-Submitted": "auto-generated"}
    subject = " ".join(f"[Merehaven] {_topic(dispatch)}".split())
    paragraphs = [each for each in (dispatch.text, dispatch.body, link) if each]
    message = EmailMessage(subject, "\n\n".join(paragraphs) + "\n", to=[to], headers=headers)
    with _mail_turns:
        sending = _start_email(message)
        turn = min(_TURN_SECONDS, ATTEMPT_SECONDS)
        wait([sending], turn)
    if not wait([sending], ATTEMPT_SECONDS - turn).done:
        raise NotSent(f"The mail server did not finish answering within {ATTEMPT_SECONDS} s.")
    if error := sending.exception():
        raise NotSent(f"The mail server did not take it. {describe_mail_error(error, link)}")
    if not sending.result():
        raise NotSent("The email backend sent nothing, and gave no cause.")


def _topic(dispatch: Dispatch) -> str:
    if dispatch.event != PASSWORD_RESET or dispatch.person is None:
        return dispatch.text
    return "Reset your password" if dispatch.person.has_usable_password() else "You are invited: choose your password"


def _start_email(message: EmailMessage) -> Future[int]:
    """Send an email on a thread of its own. A backend cannot be interrupted, so one that never ends is left behind."""
    sending: Future[int] = Future()
    (to,) = message.to

    def run() -> None:
        try:
            sending.set_result(message.send())
        except Exception as error:  # Each backend has errors of its own.
            sending.set_exception(error)
        finally:
            with _unfinished_lock:
                _unfinished_emails[to] -= 1

    with _unfinished_lock:
        if _unfinished_emails[to] >= _MOST_UNFINISHED_EMAILS:
            raise NotSent("Earlier emails to this address still hang. Check the mail server, and restart the worker.")
        threading.Thread(target=run, name="email", daemon=True).start()
        _unfinished_emails[to] += 1
    return sending


def describe_mail_error(error: BaseException, *links: str) -> str:
    """A backend's error as one line, without the mail settings' secrets or a link that could reset a password."""
    hidden = dict.fromkeys(links, "[link]") | dict.fromkeys(settings.MEREHAVEN_EMAIL_SECRETS, "[secret]")
    return _describe(error, hidden)


def _describe(error: BaseException, hidden: dict[str, str]) -> str:
    """An error as one line, with each key of `hidden` replaced. Replacing comes first, so that none is cut in half."""
    said = str(error)
    for secret in sorted(hidden, key=len, reverse=True):
        said = said.replace(secret, hidden[secret])
    return describe_error(Exception(said), limit=200).replace("Exception", type(error).__name__, 1)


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
    message_id = f"msg_{dispatch.pk.hex}"
    now = timezone.now()
    signatures = [Webhook(secret).sign(message_id, now, body) for secret in address.signing_secrets(now)]
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    try:
        reply = asyncio.run(_request(address.target, body, headers))
    except TimeoutError:
        raise NotSent(f"The receiver did not finish answering within {ATTEMPT_SECONDS} s.") from None
    except Exception as error:  # Besides httpx's own, an odd URL can raise from the resolver or the socket.
        cause = _describe(error, {address.target: "its address"})
        raise NotSent(f"The receiver could not be reached. {cause}") from None
    if reply.status_code == HTTPStatus.GONE:
        raise ReceiverGone("The receiver answered 410, so it wants no more.")
    if not reply.is_success:
        raise NotSent(f"The receiver answered {reply.status_code}.", wait=_wait_asked_for(reply))


async def _request(url: str, body: str, headers: dict[str, str]) -> httpx.Response:
    """Post the body. The reply's body is never read, and a redirect is never followed."""
    async with (
        asyncio.timeout(ATTEMPT_SECONDS),
        httpx.AsyncClient(timeout=None) as client,
        client.stream("POST", url, content=body, headers=headers) as reply,
    ):
        return reply


def _wait_asked_for(reply: httpx.Response) -> timedelta | None:
    """What `Retry-After` says, as seconds or as a date. Without it, a receiver that is overloaded gets a short rest."""
    seconds = seconds_asked_for(reply.headers.get("retry-after", ""), now=timezone.now())
    if seconds > 0:
        return timedelta(seconds=min(seconds, 10**9))
    return _WAIT_IF_OVERLOADED if reply.status_code in _OVERLOADED else None
