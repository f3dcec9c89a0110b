"""What the running application's database role may do: use the tables, but never get round the receipts' triggers."""

import pgtrigger
from django.apps import apps
from psycopg.sql import SQL, Identifier

from reviews.domain.errors import Invalid

from . import environment
from .pooling import Direct

SETTING = "MEREHAVEN_APP_ROLE"

_OWNED = """
    SELECT relname, relkind = 'S' FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = current_schema AND relkind IN ('r', 'S') AND pg_has_role(relowner, 'USAGE')
"""
# Before version 16, a role that may create roles can make itself a member of the owner.
_POWERS = """
    SELECT
      EXISTS (SELECT FROM pg_roles WHERE rolsuper AND pg_has_role(oid, 'MEMBER')),
      pg_has_role(relowner, 'MEMBER'),
      pg_has_role(nspowner, 'MEMBER') OR pg_has_role(datdba, 'MEMBER'),
      rolcreaterole AND current_setting('server_version_num')::int < 160000,
      has_table_privilege(pg_class.oid, 'UPDATE, DELETE, TRUNCATE, TRIGGER')
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace, pg_database, pg_roles
    WHERE pg_class.oid = 'reviews_receipt'::regclass AND datname = current_database() AND rolname = current_user
"""
_CAUSES = (
    "is a superuser, so it could drop the receipts’ triggers",
    "owns the receipts’ table, so it could drop its triggers",
    "owns the database or its schema, so it could drop the receipts’ table",
    "may create roles, so it could join the owner and drop the receipts’ triggers",
    "may change the receipts’ table, and could have its triggers skipped",
)


def require_rights(direct: Direct) -> None:
    """Refuse to migrate unless this user may create tables, and the application's role can be granted them."""
    if direct.execute("SELECT has_schema_privilege(current_schema, 'CREATE')").fetchone() != (True,):
        raise Invalid(
            f"The database user “{direct.info.user}” may not create tables. "
            "Run “merehaven prepare” or “restore” as the owner of the database."
        )
    role = environment.text(SETTING)
    if role and not direct.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount:
        raise Invalid(f"{SETTING} is “{role}”, and the database has no such role. Create it first.")
    if role == direct.info.user:
        raise Invalid(f"{SETTING} is “{role}”, which is also the user that migrates. It must be another role.")


def grant_to_app_role(direct: Direct) -> None:
    if not (role := environment.text(SETTING)):
        return
    forbidden = _forbidden()
    with direct.transaction():
        for name, is_sequence in direct.execute(_OWNED).fetchall():
            rights = {"SELECT", "USAGE"} if is_sequence else {"SELECT", "INSERT", "UPDATE", "DELETE"}
            granted = SQL(", ").join(map(SQL, sorted(rights - forbidden.get(name, set()))))
            direct.execute(SQL("REVOKE ALL ON {} FROM {}").format(Identifier(name), Identifier(role)))
            direct.execute(SQL("GRANT {} ON {} TO {}").format(granted, Identifier(name), Identifier(role)))


def _forbidden() -> dict[str, set[str]]:
    """By table, what its triggers always refuse. A trigger is not enough: any session can set `pgtrigger.ignore`."""
    found: dict[str, set[str]] = {}
    for model in apps.get_models():
        for trigger in getattr(model._meta, "triggers", ()):
            # Not its subclass ReadOnly, which makes its condition later.
            if type(trigger) is pgtrigger.Protect and trigger.condition is None:
                found.setdefault(model._meta.db_table, set()).update(str(trigger.operation).split(" OR "))
    return found


def excess_power(direct: Direct) -> str:
    """How this connection's user could rewrite receipts, as the end of a sentence. Empty if it could not."""
    (powers,) = direct.execute(_POWERS).fetchall()
    return next((cause for cause, is_held in zip(_CAUSES, powers, strict=True) if is_held), "")
