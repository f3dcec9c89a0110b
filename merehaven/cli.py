"""The `merehaven` command: find the home, have the database running, then hand over to Django."""

import os
import signal
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import version

from reviews.domain.errors import Invalid, Refusal

from . import environment, hosting, keys, verify
from .home import SETTING, Home
from .stack import lifeline, up
from .stack.postgres import Cluster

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
}
_NEED_NO_DATABASE = {"check", "diffsettings", "help", "spectacular"}
_HELP = {"-h", "--help"}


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
        rows = "\n".join(f"  {name:<10}{purpose}" for name, purpose in _COMMANDS.items())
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

    name, asks_for_help = arguments[0], bool(_HELP & set(arguments))
    with ExitStack() as stack:
        if asks_for_help:  # Reading the help should leave no home behind.
            os.environ[SETTING] = stack.enter_context(tempfile.TemporaryDirectory())
        home = Home.find()
        os.environ[SETTING], os.environ["DJANGO_SETTINGS_MODULE"] = str(home.path), "merehaven.settings"
        if name == "evaluate":
            hosting.recall(home)
        supervised = lifeline.hold()
        django.setup()
        if name not in get_commands() and name != "help":
            raise Invalid(f"There is no command “{name}”. Run “merehaven --help” for the list.")
        if name in _COMMANDS and not asks_for_help:  # Refuse a mistake before a database is made or downloaded.
            load_command_class(get_commands()[name], name).create_parser("merehaven", name).parse_args(arguments[1:])
        if not (supervised or asks_for_help or name in _NEED_NO_DATABASE):
            _have_database(home, stack, up_to_date=name in _COMMANDS)
        execute_from_command_line(["merehaven", *arguments])


def _have_database(home: Home, stack: ExitStack, *, up_to_date: bool) -> None:
    from django.db import connection

    from .schema import set_up_database

    if environment.uses_embedded_database():
        # Leave by an exception, so that a database started for this command is stopped again.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda received, _: sys.exit(128 + received))
        stack.enter_context(Cluster(home).in_use())
    stack.callback(connection.close_pool)  # type: ignore[attr-defined]
    if up_to_date:
        set_up_database(thoroughly=False)
