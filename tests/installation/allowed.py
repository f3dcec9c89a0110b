"""The versions that the two pyproject.toml files allow, and those that the lock files hold."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CLIENT = tomllib.loads((ROOT / "client/pyproject.toml").read_text())["project"]


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


def locked(file):
    lines = [line for line in (ROOT / file).read_text().splitlines() if line and not line.startswith("#")]
    return {name: str(each.specifier).removeprefix("==") for name, each in by_name(lines).items()}


def lower_bound(requirement):
    (version,) = (each.version for each in requirement.specifier if each.operator in (">=", "=="))
    return version


WANTED = by_name(PROJECT["dependencies"])

PYTHONS = [f"3.{minor}" for minor in range(100) if f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])]
"""Those that run Merehaven, oldest first."""

PROJECT_PYTHONS = [each.split()[-1] for each in CLIENT["classifiers"] if ":: Python :: 3." in each]
"""Those that are known to run a hosted project or the client, oldest first."""
