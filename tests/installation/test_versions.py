"""What `pip install .` may choose is what the tests have run."""

import ast
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# Those whose private attributes we touch, or whose undocumented modules we import.
REACHED_INTO = (
    "celery",
    "kombu",
    "langchain",
    "langchain-core",
    "langgraph",
    "langgraph-checkpoint",
    "langgraph-checkpoint-postgres",
    "langgraph-prebuilt",
    "langgraph-sdk",
    "psycopg-pool",
    "python-dotenv",
)


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


def locked(file):
    lines = [line for line in (ROOT / file).read_text().splitlines() if line and not line.startswith("#")]
    return {name: str(each.specifier).removeprefix("==") for name, each in by_name(lines).items()}


WANTED = by_name(PROJECT["dependencies"])
RUNTIME = locked("requirements.txt")
DEVELOPMENT = locked("requirements-dev.txt")


def is_pinned(name):
    return name in WANTED and str(WANTED[name].specifier) == f"=={RUNTIME[name]}"


def test_the_lock_files_meet_pyproject_and_agree_with_each_other():
    extras = by_name(line for lines in PROJECT["optional-dependencies"].values() for line in lines)
    for wanted, lock in ((WANTED, RUNTIME), (WANTED | extras, DEVELOPMENT)):
        assert [name for name, each in wanted.items() if name not in lock or lock[name] not in each.specifier] == []
    assert RUNTIME.items() <= DEVELOPMENT.items()


def test_each_package_that_we_reach_into_is_pinned():
    assert [name for name in REACHED_INTO if not is_pinned(name)] == []


def private_imports():
    for file in (file for package in ("agents", "merehaven", "reviews") for file in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and not node.level:
                yield from (node.module for alias in node.names if "._" in f"{node.module}.{alias.name}")


@pytest.mark.slow
def test_nothing_private_is_imported_from_a_package_that_is_not_pinned():
    paths = {module.replace(".", "/") for module in private_imports()}
    files = {f"{path}{ending}," for path in paths for ending in (".py", "/__init__.py")}
    records = {canonicalize_name(each.name): each.read_text("RECORD") or "" for each in distributions()}
    owners = {name for name, record in records.items() if any(f"\n{file}" in record for file in files)}
    assert "langgraph" in owners
    assert [name for name in owners if not is_pinned(name)] == []


@pytest.mark.parametrize("other", ["5.1.9", "6.0", "6.1"])
def test_only_the_django_series_that_ci_runs_is_allowed(other):
    assert RUNTIME["django"].startswith("5.2.")
    assert other not in WANTED["django"].specifier
