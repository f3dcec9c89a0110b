from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from merehaven.backups.save import save
from reviews.management import base


class Command(base.Command):
    help = "Save the database, the checkpoints and the keys in one file. Merehaven can go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, such as merehaven-backup.zip")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest = save(file)
        self.stdout.write(
            f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB), as of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC.\n"
            "It holds customers’ data and the private keys, unencrypted. Keep it as safe as the database."
        )
