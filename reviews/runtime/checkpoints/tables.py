"""SQL on the checkpoint tables, for what the saver's interface cannot do. Checkpoint ids sort by time."""

from ..database import Connection

TAG = "merehaven"
"""The metadata key that marks a checkpoint as written by one of our runs."""
NOTES = "|merehaven"
"""The namespace and the channel of the guard's notes."""


async def _value(connection: Connection, query: str, *parameters: object) -> object:
    row = await (await connection.execute(query, parameters)).fetchone()
    return row["value"] if row else None


async def position(connection: Connection, thread_id: str) -> str:
    query = "SELECT max(checkpoint_id) AS value FROM checkpoints WHERE thread_id = %s"
    return str(await _value(connection, query, thread_id) or "")


async def written_by_others(connection: Connection, thread_id: str, *, since: str) -> bool:
    query = """
        SELECT true AS value FROM checkpoints
        WHERE thread_id = %s AND checkpoint_ns = '' AND checkpoint_id > %s
          AND metadata ->> 'source' <> 'loop' AND NOT metadata ? %s
    """
    return bool(await _value(connection, query, thread_id, since, TAG))


async def has_writes(connection: Connection, thread_id: str, checkpoint_id: str) -> bool:
    query = "SELECT true AS value FROM checkpoint_writes WHERE thread_id = %s AND checkpoint_id = %s AND channel <> %s"
    return bool(await _value(connection, query, thread_id, checkpoint_id, NOTES))


async def delete_stuck_answers(connection: Connection, thread_id: str) -> None:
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
    await connection.execute(statement, {"id": thread_id})


async def copy_history(connection: Connection, source: str, target: str, *, until: str, tag: str) -> None:
    """Make the target's history the source's, up to a checkpoint.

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
    async with connection.transaction():
        for statement in statements:
            await connection.execute(statement, names)
