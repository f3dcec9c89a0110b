"""The `merehaven` command, with faults patched in. A runner gets its own from `runner.py`."""

import os
import sys

from merehaven import cli


def main() -> None:
    name = sys.argv[1]
    if name == "up":
        from . import supervisor

        supervisor.install()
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
        from . import bank, leases, writes

        for part in (leases, bank, writes):
            part.install()


main()
