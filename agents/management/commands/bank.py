"""`merehaven bank`: the sandbox bank's MCP server, on stdio."""

from argparse import ArgumentParser
from typing import Any

from django.db import connection

from reviews.domain.errors import Conflict
from reviews.management import base
from reviews.models import Person

from ...bank.models import AccountDecision


class Command(base.Command):
    help = "Serve the demo’s bank to an MCP client, on standard input and output. It opens no port."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # The command line reads this before Django starts.
        parser.add_argument(
            "--home", metavar="FOLDER", help="the demo’s home; default MEREHAVEN_HOME, or the usual one"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        has_tables = AccountDecision._meta.db_table in connection.introspection.table_names()
        if not (has_tables and Person.objects.filter(is_demo=True).exists()):
            raise Conflict(
                "This database holds no demo, or one from an older release. Run “merehaven up --demo” first."
            )
        connection.close()

        from ...bank.mcp_server import server  # Only now, since it takes half a second.

        server.run("stdio")
