"""Steps that the journeys on `graphs/effects.py` share."""

from pathlib import Path

CONFIG = Path(__file__).parents[1] / "graphs/effects.json"


def marks(folder, kind="done", *, starting=""):
    """Each as the job's name and the process id of the worker whose runner made it."""
    lines = (folder / kind).read_text().splitlines() if (folder / kind).exists() else []
    return [(line.split()[0], int(line.split()[1])) for line in lines if line.startswith(starting)]


def names_done(folder, starting=""):
    return sorted(name for name, _ in marks(folder, starting=starting))


def ask(feed, boss, names, **more):
    """Start a job for each name, and return their reviews."""
    threads = [feed.start("job", {"name": name} | more) for name in names]
    return [boss.reviews(thread)[0] for thread in threads]


def agree(boss, review):
    return boss.decide(review, "respond", message="Yes")
