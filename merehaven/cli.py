"""The `merehaven` command: find the home, have the database running, then hand over to Django."""

import logging
import os
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import version

from reviews.domain.errors import Invalid, Refusal

from . import environment, hosting, keys, verify
from .arguments import Parser
from .home import SETTING, Home
from .stack import parent_pipe, up

_COMMANDS = {
    "up": "Run everything on this machine, in the foreground",
    "user": "Create or update an account",
    "token": "Print a new API token, or revoke an account’s tokens",
    "connect": "Register the graphs of an Agent Server as remote agents",
    "start": "Start a thread for each row of a CSV or JSON Lines file",
    "policy": "Export an agent’s policy as JSON, or import one as a draft",
    "evaluate": "Run an agent on exported overrides, and fail if it agrees with too few",
    "erase": "Erase a customer’s data, with a dry run",
    "key": "Print the log’s public key, or rotate it",
    "log": "Print the log’s latest tree head, or check the whole log",
    "verify": "Check an audit pack, with no database, settings or network",
    "doctor": "Check this installation, and say what to put right",
    "backup": "Save the database, the checkpoints and the keys in one file",
    "restore": "Fill an empty installation from a backup, with the stop switch on",
    "bank": "Serve the demo’s bank to an MCP client, on standard input and output",
    "prepare": "On several machines: migrate and register the graphs, once for each release",
    "web": "On several machines: serve the pages and the API",
    "worker": "On several machines: run graphs and deliver decisions",
    "scheduler": "On several machines: keep deadlines, retries and the log going",
}
_NEED_NO_DATABASE = {"check", "diffsettings", "help", "restore", "spectacular"}  # `restore` reads its file first.
_NEVER_MIGRATE = {"backup", "bank", "doctor", "prepare"}  # Or not before they have looked.
_SERVERS = {"scheduler", "web", "worker"}
_HELP = {"-h", "--help"}
_JOINED = "MEREHAVEN_JOINED"
_STARTED_WITH = dict(os.environ)  # Before `.env` is added to it.


def main() -> None:
    try:
        if sys.argv[1:2] == ["verify"]:  # Before `.env` is read: nothing on this machine has a say in it.
            sys.exit(verify.run(sys.argv[2:]))
        environment.load_dotenv()
        _dispatch(sys.argv[1:])
    except Refusal as refusal:
        sys.exit(f"merehaven: {refusal}")
    except BrokenPipeError:  # Such as `merehaven verify … | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] in _HELP or arguments == ["help"]:
        rows = "\n".join(f"  {name:<11}{purpose}" for name, purpose in _COMMANDS.items())
        print(f"usage: merehaven COMMAND [--help]\n\n{rows}\n\nDjango’s own commands work too.")
    elif arguments == ["--version"]:
        print(version("merehaven"))
    elif arguments[0] == "up":
        up.run(arguments[1:])
    elif arguments[0] == "key":
        keys.run(arguments[1:])
    else:
        _run_django(arguments)


def _run_django(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands, load_command_class

    name = arguments[0]
    asks_for_help = bool(_HELP & set(arguments))
    with ExitStack() as stack:
        if asks_for_help:  # Reading the help should leave no home behind.
            os.environ[SETTING] = stack.enter_context(tempfile.TemporaryDirectory())
        if name == "bank":
            _choose_demo(arguments[1:], asks_for_help=asks_for_help)
        home = Home.find()
        os.environ[SETTING] = str(home.path)
        os.environ["DJANGO_SETTINGS_MODULE"] = "merehaven.settings"
        if name == "evaluate":
            hosting.recall(home)
        supervised = parent_pipe.hold()
        if name != "web":  # It forks, which on macOS is unsafe once a thread has started.
            parent_pipe.watch()
        django.setup()
        if name not in get_commands() and name != "help":
            raise Invalid(f"There is no command “{name}”. Run “merehaven --help” for the list.")
        if name in _COMMANDS and not asks_for_help:  # Refuse a mistake before a database is made or downloaded.
            load_command_class(get_commands()[name], name).create_parser("merehaven", name).parse_args(arguments[1:])
        if name in _SERVERS and not asks_for_help:
            logging.captureWarnings(True)
            if not (supervised or os.environ.pop(_JOINED, "")):
                _join(name)
        elif not (supervised or asks_for_help or name in _NEED_NO_DATABASE):
            _open_database(name, stack)
        execute_from_command_line(["merehaven", *arguments])


def _choose_demo(arguments: list[str], *, asks_for_help: bool) -> None:
    """Point the environment at the demo's home. Any other is refused before its database is touched."""
    if not asks_for_help:
        parser = Parser("bank", _COMMANDS["bank"])
        parser.add_argument("--home")  # The gateway passes no MEREHAVEN_ variable on to its server.
        if given := parser.parse_args(arguments).home:
            os.environ[SETTING] = given
        home = Home.find(demo=True)
        os.environ[SETTING] = str(home.path)
        os.environ.pop("MEREHAVEN_DEMO", None)  # Only the home's own record counts.
        hosting.recall(home)
        if not environment.flag("MEREHAVEN_DEMO"):
            raise Invalid(f"{home.path} holds no demo. Run “merehaven up --demo”, and give its home with --home.")
    os.environ["MEREHAVEN_DEMO"] = "true"


def _open_database(name: str, stack: ExitStack) -> None:
    from .ownership import require_ours
    from .pooling import connect
    from .schema import having_database, set_up_database

    stack.enter_context(having_database())
    if name not in _COMMANDS:  # Django's own, such as `migrate` and `flush`.
        with connect() as direct:
            require_ours(direct)
    elif name not in _NEVER_MIGRATE:
        set_up_database(thoroughly=False)


def _join(name: str) -> None:
    """Check this machine before it starts one of several processes. It changes nothing, so a mistake is harmless."""
    from django.conf import settings
    from django.db import connection

    from reviews.accounts.demo import require_real_home
    from reviews.monitoring.heartbeats import require_shared_keys

    from .schema import require_up_to_date

    if environment.uses_embedded_database() or settings.MEREHAVEN_DEMO:
        raise Invalid(f"“{name}” by itself needs DATABASE_URL, and is not for the demo. Otherwise use “merehaven up”.")
    try:
        require_up_to_date()
        require_real_home()
        require_shared_keys()
    finally:
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]
    if name == "web":  # The pool ran threads, so fork from a fresh interpreter.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], _STARTED_WITH | {_JOINED: "1"})
