"""Counting tries in the database, so that a limit is the same however many web processes there are."""

import math
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection

from ..domain.errors import TooOften
from ..models import Person, Tally

_MINUTE = timedelta(minutes=1)
# Without waiting for the disk: every request of one account queues on its row, and a lost count is harmless.
# LEAST keeps a window to its length when the clock has been set back.
_COUNT = """
    INSERT INTO reviews_tally AS old (key, count, ends_at) VALUES (%(key)s, 1, %(end)s)
    ON CONFLICT (key) DO UPDATE SET
        count = CASE WHEN old.ends_at > %(now)s THEN old.count + 1 ELSE 1 END,
        ends_at = CASE WHEN old.ends_at > %(now)s THEN LEAST(old.ends_at, %(end)s) ELSE %(end)s END
    RETURNING count, ends_at, set_config('synchronous_commit', 'off', true)
"""


def count(key: str, *, window: timedelta, now: datetime) -> Tally:
    """Count one more try under this key. The window starts with the first try."""
    assert not connection.in_atomic_block, "the caller's transaction would not wait for the disk either"
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, {"key": key, "now": now, "end": now + window})
        tries, ends_at, _ = cursor.fetchone()
    return Tally(key=key, count=tries, ends_at=ends_at)


def seconds_left(tally: Tally, now: datetime) -> int:
    return max(1, math.ceil((tally.ends_at - now).total_seconds()))


def _limit(key: str, most: int, rule: str, now: datetime) -> None:
    tally = count(key, window=_MINUTE, now=now)
    if tally.count > most:
        seconds = seconds_left(tally, now)
        raise TooOften(f"{rule.format(most)} Try again in {seconds} s.", seconds=seconds)


def count_request(person: Person, *, now: datetime) -> None:
    rule = "An account may make {:,} requests a minute."
    _limit(f"requests {person.pk}", settings.MEREHAVEN_REQUESTS_PER_MINUTE, rule, now)


def count_sign_in(address: str, *, now: datetime) -> None:
    rule = "One network address may try to sign in {:,} times a minute."
    _limit(f"sign-ins {address}", settings.MEREHAVEN_SIGN_INS_PER_MINUTE, rule, now)
