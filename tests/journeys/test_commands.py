"""Commands with the stack down."""

import json
import re
import subprocess

import pytest

from benchmarks.stack import Stack, eventually

pytestmark = pytest.mark.xdist_group("commands")


@pytest.fixture
def unused():
    with Stack() as stack:
        yield stack


def test_user_and_token_start_the_database_and_leave_nothing_running(unused):
    created = unused.command("user", "dana", "--role", "reviewer")
    assert re.fullmatch(r"Created dana: reviewer in General\.\nPassword: \S{20}", created)
    assert unused.command("user", "Dana", "--role", "manager", "--team", "Cards") == "Updated dana: manager in Cards."
    assert re.fullmatch(r"\S{32,}", unused.command("token", "dana"))
    assert "no account “eve”" in unused.refusal("token", "eve")
    assert unused.processes() == []

    # Told to stop part-way, a command still stops the database that it started.
    waiting = [*unused.program, "shell", "--no-imports", "--command", "print('ready', flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(waiting, cwd=unused.folder, env=unused.env, **pipes) as command:
        assert command.stdout.readline() == b"ready\n"
        command.terminate()
        eventually(command.poll)
    assert unused.processes() == []


def test_each_installation_has_its_own_secrets(unused):
    with Stack() as other:
        keys = []
        for stack in (unused, other):
            printed = stack.command("diffsettings")
            keys.append(json.loads((stack.home / "secrets.json").read_text()))
            assert f"SECRET_KEY = '{keys[-1]['django_key']}'" in printed
    assert set(keys[0].values()).isdisjoint(keys[1].values())


def test_every_listed_command_has_help_and_reading_it_makes_no_home(unused):
    names = re.findall(r"^  (\w+) ", unused.command("--help"), re.MULTILINE)
    assert {"up", "user", "token"} <= set(names)
    for name in names:
        assert unused.command(name, "--help").startswith(f"usage: merehaven {name} ")
    assert not unused.home.exists()


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        ("uo", {}, "no command “uo”"),
        ("up --port many", {}, "--port"),
        ("up --config missing.json", {}, "missing.json"),
        ("up --port 0", {"MEREHAVEN_CLAIM_SECONDS": "ten"}, "MEREHAVEN_CLAIM_SECONDS"),
        ("up --port 0", {"MEREHAVEN_POSTGRES_BIN": "nowhere"}, "MEREHAVEN_POSTGRES_BIN"),
        ("user dana --role chief", {}, "reviewer"),
        ("token dana", {"DATABASE_URL": "mysql://localhost/name"}, "DATABASE_URL"),
        ("worker", {}, "needs DATABASE_URL"),
        ("restore missing.zip", {}, "Cannot read missing.zip"),
        ("up --port 0", {"MEREHAVEN_OIDC_ISSUER": "https://login.invalid"}, "also needs MEREHAVEN_OIDC_CLIENT_ID"),
    ],
)
def test_a_mistake_gets_one_line_before_any_database_is_made(unused, arguments, env, cause):
    assert cause in unused.refusal(*arguments.split(), env=env)
    assert not (unused.home / "postgres/data").exists()
