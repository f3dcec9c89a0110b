"""The steps that need Django, each run in a process of its own. What one returns is printed as JSON."""

import json
import os
import sys
from importlib import import_module

import django

_STEPS = {
    "staff": "staff.take_on",
    "history": "history.fill",
    "serve": "site.serve",
    "queries": "site.count_queries",
    "refund": "site.find_refund",
    "invoice": "site.find_invoice",
    "count": "history.count_yesterday",
    "staffing": "history.count_staffing",
    "overdue": "history.make_overdue",
    "log": "log_steps.run",
}


def main(step: str, *arguments: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "merehaven.settings"
    django.setup()
    from merehaven.schema import having_database

    module, _, function = _STEPS[step].partition(".")
    with having_database():
        print(json.dumps(getattr(import_module(f"benchmarks.speed.{module}"), function)(*arguments)))


if __name__ == "__main__":
    main(*sys.argv[1:])
