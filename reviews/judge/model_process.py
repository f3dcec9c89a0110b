"""The program that calls a judge's model. `chat.py` runs it by its path, and it imports nothing of ours.

It reads lines of JSON: its settings, and then one case to a line. It answers each with one line.
"""

import json
import sys
from importlib import import_module
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage, SystemMessage

_MOST_TOKENS = 2_000
_LONGEST_REPLY = 2_000
_SECONDS = 120
"""`chat.py` ends a late call sooner. This is for when the scheduler has been killed."""


def _model(given: dict[str, Any]) -> Any:
    options: dict[str, Any] = {"base_url": given["url"], "api_key": given["key"], "max_tokens": _MOST_TOKENS}
    provider = given["model"].partition(":")[0]
    # A redirect would take the case, and perhaps the key, to an address that no admin has seen.
    options["http_client"] = import_module(provider).DefaultHttpxClient(follow_redirects=False)
    if provider == "openai":
        schema = {"name": "scores", "strict": True, "schema": given["schema"]}
        # As `extra_body`, so that the client hands over the reply unread, and repairs nothing.
        options["extra_body"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
        options["temperature"] = 0
    return init_chat_model(given["model"], max_retries=0, timeout=_SECONDS, **options)


def _say(**answer: object) -> None:
    sys.stdout.write(json.dumps(answer) + "\n")
    sys.stdout.flush()


def _say_why(error: Exception) -> None:
    """Name the error without its text, which could quote the key or the case."""
    status = getattr(error, "status_code", None)
    _say(error=type(error).__name__, status=status if isinstance(status, int) else None)


def main() -> None:
    given = json.loads(sys.stdin.readline())
    try:
        model = _model(given)
    except Exception as error:
        _say_why(error)
        return
    _say()
    for line in sys.stdin:
        try:
            reply = model.invoke([SystemMessage(given["prompt"]), HumanMessage(json.loads(line))]).text
            _say(reply=reply if len(reply) <= _LONGEST_REPLY else "")
        except Exception as error:  # Each provider has errors of its own.
            _say_why(error)


if __name__ == "__main__":
    main()
