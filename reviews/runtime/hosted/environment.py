"""A runner's environment: the worker's without anything of Merehaven's, and then the project's own."""

import os
import pwd
import re
import sys
from pathlib import Path

from django.conf import settings

from ...domain.errors import Invalid
from .. import catalog
from ..configfiles import Project

_OUR_PREFIX = "MEREHAVEN_"
_OUR_SECRET = re.compile(r"MEREHAVEN_\w*(_KEY|SECRET|TOKEN|PASSWORD)")
_ALSO_OURS = ("DJANGO_SETTINGS_MODULE", "CREDENTIALS_DIRECTORY")
_OF_OUR_INTERPRETER = ("PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV")
_SHORTEST_SECRET = 12
"""A shorter one, such as `postgres`, would turn up in harmless values."""


def runner_account() -> pwd.struct_passwd | None:
    """The operating-system user that runners are given, if that is not our own."""
    if not (name := settings.MEREHAVEN_RUNNER_USER):
        return None
    try:
        account = pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)
    except (KeyError, OverflowError):
        raise Invalid(f"MEREHAVEN_RUNNER_USER is “{name[:40]}”, and this machine has no such user.") from None
    if account.pw_uid == os.geteuid():
        return None
    if os.geteuid() != 0:
        raise Invalid("MEREHAVEN_RUNNER_USER needs the worker to be started as root, so that it can change user.")
    return account


def environment_for(project: Project) -> dict[str, str]:
    withheld = _our_names() | _another_projects_names(project)
    if project.python != sys.executable:
        withheld.update(_OF_OUR_INTERPRETER)
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    inherited["PATH"] = os.pathsep.join([str(Path(project.python).parent), inherited.get("PATH", os.defpath)])
    if account := runner_account():
        inherited |= {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
    secrets = _our_secrets()
    # The project's file may be the very one that holds our settings, or may copy one with `${NAME}`.
    allowed = {
        name: value
        for name, value in (inherited | project.env).items()
        if not name.startswith(_OUR_PREFIX) and not any(secret in value for secret in secrets)
    }
    # Checkpoints must not be able to name arbitrary classes (CVE-2026-28277).
    return allowed | {"LANGGRAPH_STRICT_MSGPACK": "true", "PYTHONUNBUFFERED": "1"}


def _another_projects_names(project: Project) -> set[str]:
    """The variables that came from the `.env` where Merehaven was started, if that file is another project's."""
    dotenv = Path(".env").resolve()
    owners = [
        each.name
        for each in catalog.configured()
        if dotenv in ((each.folder / ".env").resolve(), each.env_file and each.env_file.resolve())
    ]
    return set(settings.MEREHAVEN_FROM_DOTENV) if owners and project.name not in owners else set()


def _our_names() -> set[str]:
    names = {*_ALSO_OURS, *(key.variable for key in settings.MEREHAVEN_SERVER_KEYS)}
    if "MEREHAVEN_DATABASE_URL" not in os.environ:
        names.add("DATABASE_URL")
    if "MEREHAVEN_BROKER_URL" not in os.environ:
        names.add("CELERY_BROKER_URL")
    if not settings.DATABASES["default"].get("PASSWORD"):  # Then libpq may be finding ours through these.
        names |= {"PGPASSWORD", "PGPASSFILE", "PGSERVICE", "PGSERVICEFILE", "PGSSLKEY"}
    return names


def _our_secrets() -> list[str]:
    """Secrets of ours that may also stand under other names, as a compose file's `POSTGRES_PASSWORD` does."""
    found = [settings.SECRET_KEY, settings.DATABASES["default"].get("PASSWORD"), *settings.MEREHAVEN_EMAIL_SECRETS]
    found += [value for name, value in os.environ.items() if _OUR_SECRET.fullmatch(name)]
    return [str(each) for each in found if each and len(str(each)) >= _SHORTEST_SECRET]
