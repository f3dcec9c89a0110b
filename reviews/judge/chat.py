"""Asking a judge's model for scores.

The model's client runs in a child process with an almost empty environment. So it can find no other key, address or
tracing service, and a call that is late can really be ended.
"""

import json
import os
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from ..domain.errors import Invalid
from ..domain.values import Json, JsonObject
from ..models import Judge, ScoreStatus
from .cases import MOST_CHARACTERS, Case
from .destination import key_for
from .rubric import schema_for, scores_in

REPLY_SECONDS: float = 60
_START_SECONDS = 60
_PROGRAM = Path(__file__).with_name("model_process.py")
_PASSED_ON = {"PYTHONPATH", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "NO_PROXY"}
"""Not HTTP_PROXY: a proxy could read whatever goes to an http address, such as a model on this machine."""


class NoScore(Exception):
    """A case got no score. The text is ours, and holds nothing of the case or of the reply."""

    def __init__(self, status: ScoreStatus, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Chat:
    """A judge's model. Its process starts when first needed, and ends with the `with` block."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def score(self, case: Case) -> dict[str, int]:
        """The case's score on each criterion. Raises NoScore."""
        if case.is_too_long:
            raise NoScore(ScoreStatus.TOO_LONG, f"The case has over {MOST_CHARACTERS:,} characters, so was not sent.")
        scores = scores_in(self.reply_to(case.text), self._judge.names)
        if scores is None:
            raise NoScore(ScoreStatus.MALFORMED, "The reply was not one score from 1 to 5 for each criterion.")
        return scores

    def reply_to(self, text: str) -> str:
        self.start()
        return str(self._exchange(text, REPLY_SECONDS)["reply"])

    def start(self) -> None:
        """Get ready to call, which takes a few seconds and sends nothing. Raises NoScore."""
        if self._process:
            return
        judge = self._judge
        try:
            key = key_for(judge.url, judge.api_key_variable)
        except Invalid as error:
            raise NoScore(ScoreStatus.FAILED, str(error)) from None
        environment = {name: value for name, value in os.environ.items() if name.upper() in _PASSED_ON}
        self._process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment | {"HOME": os.devnull},
        )
        where = {"model": judge.model, "url": judge.url, "key": key}
        try:
            self._exchange(where | {"prompt": judge.prompt, "schema": schema_for(judge.names)}, _START_SECONDS)
        except NoScore:
            self._stop()
            raise

    def _exchange(self, message: Json, seconds: float) -> JsonObject:
        process = self._process
        assert process is not None
        assert process.stdin is not None
        assert process.stdout is not None
        with suppress(BrokenPipeError):  # Then there is no answer either.
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
        waiting = select.poll()
        waiting.register(process.stdout, select.POLLIN)
        if not waiting.poll(seconds * 1000):
            self._stop()
            raise NoScore(ScoreStatus.LATE, f"The model did not answer within {seconds:g} seconds.")
        try:
            answer: JsonObject = json.loads(process.stdout.readline())
        except ValueError:
            self._stop()
            raise NoScore(ScoreStatus.FAILED, "The process that calls the model stopped.") from None
        if "error" in answer:
            raise NoScore(ScoreStatus.FAILED, self._cause_of(answer))
        return answer

    def _cause_of(self, answer: JsonObject) -> str:
        if answer["status"]:
            return f"The model’s server answered {answer['status']}."
        if answer["error"] in ("ImportError", "ModuleNotFoundError"):
            return f"The package langchain-{self._judge.model.partition(':')[0]} is not installed."
        return f"The model could not be reached, or its answer was not a chat reply ({answer['error']})."

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
