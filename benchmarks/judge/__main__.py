"""Measure a judge on proposals.jsonl, in a home that is then deleted.

    python -m benchmarks.judge openai:NAME http://127.0.0.1:8080/v1

The proposals and their reference ratings are model-labelled: a model wrote both, before any judge had scored them.
"""

import argparse
import os
import tempfile
from pathlib import Path

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("url")
    parser.add_argument("--api-key-variable", default="", help="MEREHAVEN_SERVER_KEYS must list it")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="merehaven-judge-") as folder:
        Path(folder).chmod(0o711)
        os.chdir(folder)  # Away from any .env, which could name a real database.
        for name in ("DATABASE_URL", "MEREHAVEN_DATABASE_URL", "CELERY_BROKER_URL", "MEREHAVEN_BROKER_URL"):
            os.environ.pop(name, None)
        os.environ.update(MEREHAVEN_HOME=f"{folder}/home", DJANGO_SETTINGS_MODULE="merehaven.settings")
        django.setup()
        from merehaven.schema import having_database, set_up_database

        from .measure import measure

        with having_database():
            set_up_database(thoroughly=False)
            measure(given.model, given.url, given.api_key_variable)


if __name__ == "__main__":
    main()
