"""Finding a given Python on this machine, or downloading it from conda-forge."""

import asyncio
import shutil
import subprocess
import sys

from rattler import Gateway, VirtualPackage, install, solve

# Debian packages ensurepip apart, and without it a Python makes no virtualenv.
_PRINT_VERSION = "import ensurepip, sys; print('{}.{}'.format(*sys.version_info))"


def find_python(version, folder):
    """An interpreter of a version such as "3.14". If the machine has none, one is installed under the folder."""
    for program in (sys.executable, shutil.which(f"python{version}")):
        if program and _version_of(program) == version:
            return program
    prefix = folder / f"python-{version}"
    if not prefix.exists():
        asyncio.run(_download(version, prefix, cache=folder / "downloads"))
    return prefix / "bin/python"


def _version_of(program):
    """Empty if the program fails, as pyenv's does for a version that is not selected."""
    return subprocess.run([program, "-c", _PRINT_VERSION], capture_output=True, text=True, check=False).stdout.strip()


async def _download(version, prefix, *, cache):
    usual_build = f"python_abi {version}.* *_cp{version.replace('.', '')}"  # Not the free-threaded one.
    records = await solve(
        ["conda-forge"],
        [f"python {version}.*", usual_build],
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=cache, show_progress=False)
