"""SQL on the checkpoint tables, for what the saver's interface cannot do. Checkpoint ids sort by time."""

from itertools import pairwise
from typing import Any

from ...runner.messages import NOTES, SENDS, TAG
from ..database import Connection


def _value(connection: Connection, query: str, *parameters: object) -> object:
    row = connection.execute(query, parameters).fetchone()
    return row["value"] if row else None


def position(connection: Connection, thread_id: str) -> str:
    query = "SELECT max(checkpoint_id) AS value FROM checkpoints WHERE thread_id = %s"
    return str(_value(connection, query, thread_id) or "")


def written_by_others(connection: Connection, thread_id: str, since: str) -> bool:
    query = """
        SELECT true AS value FROM checkpoints
        WHERE thread_id = %s AND checkpoint_ns = '' AND checkpoint_id > %s
          AND metadata ->> 'source' <> 'loop' AND NOT metadata ? %s
    """
    return bool(_value(connection, query, thread_id, since, TAG))


def has_writes(connection: Connection, thread_id: str, checkpoint_id: str) -> bool:
    query = "SELECT true AS value FROM checkpoint_writes WHERE thread_id = %s AND checkpoint_id = %s AND channel <> %s"
    return bool(_value(connection, query, thread_id, checkpoint_id, NOTES))


def task_writes(connection: Connection, thread_id: str, since: str) -> list[tuple[Any, ...]]:
    """Each write from a checkpoint on, as task, channel, type and blob. Only questions and notes have their blobs."""
    query = """
        SELECT task_id, channel, type, CASE WHEN channel IN ('__interrupt__', %s) THEN blob END AS blob
        FROM checkpoint_writes WHERE thread_id = %s AND checkpoint_id >= %s
    """
    return [tuple(row.values()) for row in connection.execute(query, [NOTES, thread_id, since])]


def nodes_run(connection: Connection, thread_id: str, limit: int) -> tuple[str, ...]:
    """The nodes that have run in the latest checkpoints, in order. It reads no state, so is quick in a long thread.

    A node has run if the channel versions that it has seen have changed, or if a `Send` was waiting for it.
    """
    query = """
        SELECT checkpoint -> 'versions_seen' AS seen, metadata ->> 'source' AS source, metadata -> %s AS sent
        FROM checkpoints WHERE thread_id = %s AND checkpoint_ns = '' ORDER BY checkpoint_id DESC LIMIT %s
    """
    ran: list[str] = []
    for before, after in pairwise(connection.execute(query, [SENDS, thread_id, limit]).fetchall()[::-1]):
        if after["source"] == "loop":
            triggered = sorted(
                node for node, seen in after["seen"].items() if seen and seen != before["seen"].get(node)
            )
            ran += dict.fromkeys([*(before["sent"] or ()), *triggered])
    return tuple(node for node in ran if not node.startswith("__"))


def delete_stuck_answers(connection: Connection, thread_id: str) -> None:
    """Make each task that raised ask its questions afresh.

    `update_state(config, None)` also asks again, but it starts the whole step anew: a sibling
    that had been approved, and had acted, would ask for approval a second time.
    """
    statement = """
        DELETE FROM checkpoint_writes
        WHERE thread_id = %(id)s AND channel IN ('__resume__', '__interrupt__', '__error__')
          AND (checkpoint_id, task_id) IN (
            SELECT checkpoint_id, task_id FROM checkpoint_writes
            WHERE thread_id = %(id)s AND channel = '__error__' AND checkpoint_id IN (
              SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = %(id)s GROUP BY checkpoint_ns))
    """
    connection.execute(statement, {"id": thread_id})


def copy_history(connection: Connection, target: str, source: str, until: str, tag: str) -> None:
    """Make the target's history the source's, up to a checkpoint. Call it in a transaction.

    That checkpoint's own writes are left behind, since they hold any answer given there.
    """
    names = {"source": source, "target": target, "until": until, "key": TAG, "tag": tag}
    root = "WHERE thread_id = %(source)s AND checkpoint_ns = ''"
    statements = (
        "DELETE FROM checkpoints WHERE thread_id = %(target)s",
        "DELETE FROM checkpoint_blobs WHERE thread_id = %(target)s",
        "DELETE FROM checkpoint_writes WHERE thread_id = %(target)s",
        f"""INSERT INTO checkpoints
              (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata)
            SELECT %(target)s, '', checkpoint_id, parent_checkpoint_id, type, checkpoint,
                   metadata || jsonb_build_object(%(key)s::text, %(tag)s::text)
            FROM checkpoints {root} AND checkpoint_id <= %(until)s""",
        f"""INSERT INTO checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob)
            SELECT %(target)s, '', channel, version, type, blob FROM checkpoint_blobs {root}""",
        f"""INSERT INTO checkpoint_writes
              (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob)
            SELECT %(target)s, '', checkpoint_id, task_id, task_path, idx, channel, type, blob
            FROM checkpoint_writes {root} AND checkpoint_id < %(until)s""",
    )
    for statement in statements:
        connection.execute(statement, names)
