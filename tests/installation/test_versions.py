"""What `pip install .` may choose is what the tests have run."""

import ast
import re
from importlib.metadata import distributions, metadata

import pytest
from packaging.utils import canonicalize_name

from reviews.runner.start import OLDEST_PYTHON

from .allowed import CLIENT, PROJECT, PROJECT_PYTHONS, PYTHONS, ROOT, WANTED, by_name, locked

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


def test_the_makefile_accepts_the_pythons_that_pyproject_allows():
    makefile = (ROOT / "Makefile").read_text()
    oldest, too_new = re.search(r"\(3, (\d+)\) <= sys.version_info < \(3, (\d+)\)", makefile).groups()

    assert PROJECT["requires-python"] == f">=3.{oldest},<3.{too_new}"
    assert f"Merehaven needs Python 3.{oldest} to 3.{int(too_new) - 1}." in makefile


def test_django_supports_each_python_that_is_allowed():
    supported = metadata("django").get_all("Classifier")
    assert [each for each in PYTHONS if f"Programming Language :: Python :: {each}" not in supported] == []


def test_the_client_and_the_runner_accept_the_oldest_python_that_ci_runs_them_on():
    assert CLIENT["requires-python"] == f">={PROJECT_PYTHONS[0]}"
    assert "{}.{}".format(*OLDEST_PYTHON) == PROJECT_PYTHONS[0]


@pytest.mark.parametrize("other", ["5.1.9", "6.0", "6.1"])
def test_only_the_django_series_that_ci_runs_is_allowed(other):
    assert RUNTIME["django"].startswith("5.2.")
    assert other not in WANTED["django"].specifier
