"""A database remembers its migrations by name, so it would never notice that one of them had been edited."""

import pytest

from benchmarks.releases import CHECKOUT, RELEASES, migrations_of, short


@pytest.mark.parametrize("commit", RELEASES, ids=short)
def test_released_migrations_are_unchanged_byte_for_byte(commit):
    released = migrations_of(commit)
    assert "reviews/migrations/0001_initial.py" in released
    changed = [path for path, content in released.items() if (CHECKOUT / path).read_bytes() != content]
    assert changed == [], "These are released. Put them back, and make the change in a new migration."


def test_a_release_that_is_not_in_the_history_fails_with_the_remedy():
    with pytest.raises(RuntimeError, match=r"Release 0123456 .* “git fetch --unshallow”"):
        migrations_of("0123456789" * 4)
