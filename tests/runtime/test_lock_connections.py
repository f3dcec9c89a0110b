"""The connections that hold threads' locks."""

from reviews.runtime.loop import wait_for

from reviews.runtime import database as connections


def test_postgresql_is_told_to_notice_a_machine_that_vanishes(database):
    async def set_by_us(connection):
        # On a Unix socket their values read as zero.
        rows = await connection.execute("SELECT name FROM pg_settings WHERE source = 'session'")
        return {row["name"] async for row in rows}

    with connections.borrow(lock="a thread") as connection:
        names = wait_for(set_by_us(connection), seconds=10)
    assert names >= {"tcp_keepalives_idle", "tcp_keepalives_interval", "tcp_keepalives_count"}
