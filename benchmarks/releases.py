"""The released commits, and how to read or install one from this repository's history."""

import subprocess
import sys
import sysconfig
from pathlib import Path

RELEASES = [
    "1c43b033890b887e00bfbe77161b8715a543f557",
]

CHECKOUT = Path(__file__).resolve().parents[1]


def short(commit: str) -> str:
    return commit[:7]


def git(*arguments: str) -> bytes:
    return _run("git", "-C", CHECKOUT, *arguments)


def require_in_history(commit: str) -> None:
    try:
        git("cat-file", "-e", f"{commit}^{{commit}}")
    except RuntimeError as error:
        raise RuntimeError(
            f"Release {short(commit)} cannot be read from this checkout’s git history. "
            f"In a shallow clone, run “git fetch --unshallow”.\n{error}"
        ) from None


def migrations_of(commit: str) -> dict[str, bytes]:
    """The bytes of each of the release's migration files, by its path."""
    require_in_history(commit)
    paths = git("ls-tree", "-r", "--name-only", commit).decode().splitlines()
    return {path: git("cat-file", "blob", f"{commit}:{path}") for path in paths if "/migrations/" in path}


def install(commit: str, folder: Path) -> Path:
    """Build the release and install it in a new virtualenv under `folder`. Returns that virtualenv.

    It gets the release's own pinned packages. Those whose pins are still today's are borrowed from this virtualenv.
    """
    require_in_history(commit)
    source, pins, venv = folder / "source.tar", folder / "pins.txt", folder / "venv"
    git("archive", "--prefix=merehaven/", f"--output={source}", commit)
    released = git("cat-file", "blob", f"{commit}:requirements.txt").decode().splitlines()
    todays = (CHECKOUT / "requirements.txt").read_text().splitlines()
    pins.write_text("\n".join(pin for pin in released if pin not in todays))

    python = venv / "bin/python"
    _run(sys.executable, "-m", "venv", "--without-pip", venv)
    _run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", "-r", pins, source)
    # Python does not follow the `.pth` files of a folder added in this way, so today's editable install stays out.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return venv


def _run(*command: str | Path) -> bytes:
    try:
        done = subprocess.run(command, capture_output=True, check=False)
    except FileNotFoundError:
        raise RuntimeError(f"{command[0]} is not installed.") from None
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout
