"""Reading the mail settings from the environment."""

import json

import pytest

from merehaven import mail
from reviews.domain.errors import Invalid

FILES = "django.core.mail.backends.filebased.EmailBackend"


def read(monkeypatch, **given):
    for name, value in given.items():
        monkeypatch.setenv(f"MEREHAVEN_EMAIL_{name}", value)
    return mail.read(taken={"CONTENT_SECURITY_POLICY"})


def test_no_email_is_sent_until_a_server_or_a_backend_is_named(monkeypatch):
    assert not read(monkeypatch).is_on
    assert read(monkeypatch, BACKEND=FILES).is_on


def test_the_url_gives_the_smtp_settings_and_options_add_to_them(monkeypatch):
    found = read(monkeypatch, URL="smtp+tls://me%40bank.test:p%2Fw@mail.test", OPTIONS='{"EMAIL_SSL_CERTFILE": "c"}')
    assert found.is_on
    assert found.django_settings == {
        "EMAIL_BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "EMAIL_HOST": "mail.test",
        "EMAIL_PORT": 587,
        "EMAIL_HOST_USER": "me@bank.test",
        "EMAIL_HOST_PASSWORD": "p/w",
        "EMAIL_USE_TLS": True,
        "EMAIL_USE_SSL": False,
        "EMAIL_TIMEOUT": 10,
        "EMAIL_SSL_CERTFILE": "c",
        "DEFAULT_FROM_EMAIL": "merehaven@localhost",
    }


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"URL": "http://mail.test"}, "MEREHAVEN_EMAIL_URL must look like"),
        ({"URL": "smtp://me:hunter2@mail.test:port"}, "MEREHAVEN_EMAIL_URL must look like"),
        ({"BACKEND": "smtp"}, "the dotted path of a class"),
        ({"BACKEND": "not_installed.Backend"}, "“not_installed”, which is not installed"),
        ({"OPTIONS": '{"ANYMAIL": {}}'}, "needs MEREHAVEN_EMAIL_BACKEND"),
        ({"BACKEND": FILES, "OPTIONS": "{'KEY': 'hunter2'}"}, "must be a JSON object"),
        ({"BACKEND": FILES, "OPTIONS": '["hunter2"]'}, "must be a JSON object"),
        ({"BACKEND": FILES, "OPTIONS": '{"api_key": "hunter2"}'}, "in capitals"),
        *(
            ({"BACKEND": FILES, "OPTIONS": json.dumps({name: True})}, f"cannot change {name}")
            for name in ("DEBUG", "EMAIL_BACKEND", "MEREHAVEN_SELF_PUBLISH", "CELERY_X", "CONTENT_SECURITY_POLICY")
        ),
    ],
)
def test_a_wrong_setting_is_refused_by_name_without_its_secrets(monkeypatch, given, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        read(monkeypatch, **given)
    assert "hunter2" not in str(refusal.value)
