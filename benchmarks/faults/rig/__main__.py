"""The `merehaven` command, with faults patched in."""

import os
import sys

from merehaven import cli
from merehaven.stack import children


def main() -> None:
    name = sys.argv[1]
    if name == "up":
        children.ENTRY = ["-m", __package__]
    elif name in ("prepare", "web", "worker", "scheduler"):
        _rig(name)
    cli.main()


def _rig(name: str) -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "merehaven.settings"
    django.setup()
    if name == "prepare":
        from . import customers

        customers.install()
        return
    from . import messages

    messages.install()
    if name == "worker":
        from . import bank, kill_points, locks, notes, prefork, stock_tool

        for part in (locks, bank, notes, kill_points, stock_tool):
            part.install()
        prefork.fork_workers()


main()
