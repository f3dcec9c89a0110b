"""Merehaven and its client, installed in new virtualenvs. It downloads, so only `make smoke` runs it."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.stack import Stack

from .refunds import complain, reply_to_customer

CHECKOUT = Path(__file__).resolve().parents[2]


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--outdir", folder, CHECKOUT)  # By way of the source archive, so that is tested too.
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    python("-m", "venv", "--without-pip", folder)
    # As constraints, not requirements: the wheel must ask for everything that it needs.
    install = ("install", "--quiet", "--no-compile", "--constraint", CHECKOUT / "requirements.txt", wheel)
    python("-m", "pip", "--python", folder / "bin/python", *install)
    with Stack("--demo", program=[folder / "bin/merehaven"], env={"PYTHONPATH": ""}) as stack:
        yield stack.start()


def test_the_wheel_has_no_top_level_agents_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist() if ".dist-info/" not in name}
    assert tops == {"merehaven", "reviews"}


def test_the_installed_demo_serves_its_pages_and_static_files(installed):
    page = installed.request("/sign-in/").text
    files = {*re.findall(r'"(/static/[^"]+)"', page), "/static/js/review.js", "/static/admin/css/base.css"}

    assert "reviewer1" in page
    assert "/static/css/base.css" in files
    assert {file: installed.request(file).status for file in files} == dict.fromkeys(files, 200)


def test_the_installed_demo_pays_a_refund(installed):
    review = complain(installed, 1, 4471)
    installed.api("reviewer1").decide(review, "approve")
    assert "£80.00" in reply_to_customer(installed, review)


def install_alone(folder, *arguments):
    """Install into an empty virtualenv. Returns a function that runs one of its programs, away from the checkout."""
    python("-m", "venv", "--without-pip", folder)
    python("-m", "pip", "--python", folder / "bin/python", "install", "--quiet", "--no-compile", *arguments)
    return lambda program, *given: subprocess.check_output(
        [folder / "bin" / program, *given], cwd=folder, env={}, text=True
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_client_installs_by_itself_with_nothing_heavy_and_ships_the_gate(tmp_path, source):
    wanted = f"git+{CHECKOUT.as_uri()}#subdirectory=client"
    if source == "wheel":
        python("-m", "build", "--outdir", tmp_path, CHECKOUT / "client")
        wanted = next(tmp_path.glob("*.whl"))
    run = install_alone(tmp_path / "venv", wanted)
    listing = "import importlib.metadata as m, json, merehaven_client; print(json.dumps(m.packages_distributions()))"

    packages = json.loads(run("python", "-c", listing))
    assert packages.keys().isdisjoint({"django", "langgraph", "jsonschema", "reviews", "merehaven"})
    assert "--agent NAME" in run("merehaven-mcp", "--help")
    (shipped,) = tmp_path.glob("venv/lib/*/site-packages/merehaven_client/gate")
    assert {each.name for each in shipped.glob("*.py")} == {each.name for each in CHECKOUT.glob("reviews/gate/*.py")}


def test_merehaven_installs_from_git_with_its_gate_and_without_the_client(tmp_path):
    install_alone(tmp_path, "--no-deps", f"git+{CHECKOUT.as_uri()}")  # The wheel's test installs the dependencies.
    (packages,) = tmp_path.glob("lib/*/site-packages")

    assert (packages / "reviews/gate/asking.py").is_file()
    assert "merehaven-client" not in next(packages.glob("merehaven-*/METADATA")).read_text().partition("\n\n")[0]
    assert not (packages / "merehaven_client").exists()
