"""Which model a judge calls, at what address, and with which key."""

import os
import re

from django.conf import settings

from ..domain.errors import Invalid
from ..domain.words import listed
from ..runtime.server_keys import check_variable, find_key, server_address

PROVIDERS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
"""Each one's own address. Other providers' clients find addresses and credentials by themselves, so are not offered."""
_MODEL = re.compile(r"(?P<provider>\w+):[!-~]{1,150}")


def check_destination(model: str, url: str, api_key_variable: str) -> str:
    """Check where an admin wants proposals to go. Returns the address, which is the provider's if none was given."""
    found = _MODEL.fullmatch(model)
    if not found or found["provider"] not in PROVIDERS:
        forms = listed(f"{provider}:NAME" for provider in PROVIDERS)
        raise Invalid.at("model", f"Write {forms}. For a server that speaks OpenAI’s protocol, use openai:NAME.")
    if not url and not api_key_variable:
        raise Invalid.at("api_key_variable", "The provider needs a key. For a model of your own, give its address.")
    try:
        address = server_address(url or PROVIDERS[found["provider"]])
    except Invalid:
        advice = "Give an address such as http://127.0.0.1:8080/v1, with no credentials and no query."
        raise Invalid.at("url", advice) from None
    if api_key_variable:
        check_variable(api_key_variable)
        find_key(settings.MEREHAVEN_SERVER_KEYS, variable=api_key_variable, url=address)
    return address


def key_for(url: str, api_key_variable: str) -> str:
    """Read the key, if the operator still allows it for this address. Raises Invalid."""
    if not api_key_variable:
        return "none"  # The clients insist on one.
    find_key(settings.MEREHAVEN_SERVER_KEYS, variable=api_key_variable, url=url)
    secret = os.environ.get(api_key_variable, "").strip()
    if not secret or not secret.isascii() or not secret.isprintable():
        raise Invalid(f"The environment variable {api_key_variable} holds no API key.")
    return secret
