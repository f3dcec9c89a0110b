"""An email backend of the operator's choice, which calls a mail service with a token in place of a password."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from django.conf import settings as django_settings
from django.core.mail.backends.base import BaseEmailBackend

from merehaven import mail

from ..receivers import webhook_receiver
from .test_sending import address_for, message_to, try_to_send

TOKEN = "a-token-for-the-mail-service"


class Refused(Exception):
    pass


class ServiceBackend(BaseEmailBackend):
    def send_messages(self, messages):
        service = django_settings.MAIL_SERVICE
        for message in messages:
            reply = httpx.post(service["url"], json=message.to, headers={"authorization": service["token"]})
            if not reply.is_success:
                raise Refused(f"{reply.status_code} for {service['token']} on {message.body}")
        return len(messages)


@pytest.fixture
def service(monkeypatch):
    with webhook_receiver() as receiver:
        options = {"MAIL_SERVICE": {"url": receiver.url, "token": TOKEN}}
        monkeypatch.setenv("MEREHAVEN_EMAIL_BACKEND", f"{__name__}.ServiceBackend")
        monkeypatch.setenv("MEREHAVEN_EMAIL_OPTIONS", json.dumps(options))
        yield receiver


def test_the_backend_and_its_options_become_djangos_settings(service):
    code = "import merehaven.settings as s; print(s.MEREHAVEN_SENDS_EMAIL, s.EMAIL_BACKEND, s.MAIL_SERVICE['token'])"
    root = Path(__file__).parents[2]
    said = subprocess.run([sys.executable, "-c", code], cwd=root, env=os.environ, capture_output=True, check=False)
    assert said.stdout.decode().split() == ["True", f"{__name__}.ServiceBackend", TOKEN], said.stderr


def test_a_backends_own_error_is_shown_without_secrets_and_the_email_is_tried_again(world, service, settings):
    chosen = mail.read(taken=())
    settings.MEREHAVEN_SENDS_EMAIL, settings.MEREHAVEN_EMAIL_SECRETS = chosen.is_on, chosen.secrets
    for name, value in chosen.django_settings.items():
        setattr(settings, name, value)
    service.statuses = [401]

    failed = try_to_send(message_to(address_for("ops@bank.test", "email")))
    assert failed.cause.endswith("Refused: 401 for [secret] on Hello. [link]")
    assert try_to_send(failed, after=10).sent_at
    headers, body = service.received[-1]
    assert (headers["authorization"], json.loads(body)) == (TOKEN, ["ops@bank.test"])
