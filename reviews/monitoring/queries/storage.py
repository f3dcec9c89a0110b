"""Whether the database can store anything more."""

from django.db import connection, transaction
from django.db.utils import OperationalError
from psycopg.errors import ConfigurationLimitExceeded, DiskFull

# With so little memory, PostgreSQL spills these 280 kB to a file beside the tables, and deletes it afterwards.
_SPILL = """
    SET LOCAL work_mem = '64kB';
    SET LOCAL temp_tablespaces = '';
    SELECT count(*) FROM generate_series(1, 20000)
"""


def database_has_room() -> bool:
    """Have the database take new space on its disk. Heartbeats cannot tell, since they reuse the space they have."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(_SPILL)
            cursor.execute("SHOW transaction_read_only")  # Some hosts make a full database read-only.
            return bool(cursor.fetchone() == ("off",))
    except OperationalError as error:
        if isinstance(error.__cause__, DiskFull | ConfigurationLimitExceeded):
            return False
        raise
