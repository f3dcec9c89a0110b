"""The connections that hold locks."""

from reviews.runtime import database as connections


def test_postgresql_is_told_to_notice_a_machine_that_vanishes(database):
    with connections.connect() as connection:  # On a Unix socket their values read as zero.
        names = {row["name"] for row in connection.execute("SELECT name FROM pg_settings WHERE source = 'session'")}
    assert names >= {"tcp_keepalives_idle", "tcp_keepalives_interval", "tcp_keepalives_count"}
