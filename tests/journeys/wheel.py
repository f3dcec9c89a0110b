"""The wheel, installed in a new virtualenv outside the checkout. It downloads, so only `make smoke` runs it."""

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
