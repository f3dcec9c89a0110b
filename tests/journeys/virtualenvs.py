"""A new virtualenv, away from the checkout."""

import json
import os
import subprocess

_PRINT_VERSIONS = """
import importlib.metadata, json, sys
packages = {name: importlib.metadata.version(name) for name in sys.argv[1:]}
print(json.dumps({"python": "{}.{}".format(*sys.version_info), **packages}))
"""


class Virtualenv:
    def __init__(self, python, folder):
        # With a pip of its own, since an old pip fails on a new Python.
        subprocess.run([python, "-m", "venv", folder], check=True)
        self.folder = folder

    def run(self, *arguments, cwd=None):
        """Run its interpreter, which must succeed. Returns what it printed."""
        env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST_"))}
        env.pop("DJANGO_SETTINGS_MODULE", None)
        command = [self.folder / "bin/python", *arguments]
        result = subprocess.run(command, cwd=cwd or self.folder, env=env, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def install(self, *wanted, pins):
        """Install with no compiler. `pins` gives the version of each package that it names, if that is needed."""
        constraints = self.folder / "constraints.txt"
        constraints.write_text("".join(f"{name}=={version}\n" for name, version in pins.items()))
        self._pip_install("--no-compile", "--constraint", constraints, *wanted)

    def newest_release(self, requirement):
        """The newest version in the index that meets the requirement, whatever other packages ask for."""
        report = self._pip_install("--dry-run", "--no-deps", "--ignore-installed", "--report", "-", requirement)
        (found,) = json.loads(report)["install"]
        return found["metadata"]["version"]

    def versions(self, *packages):
        """Those of its Python and of these packages."""
        return json.loads(self.run("-c", _PRINT_VERSIONS, *packages))

    def _pip_install(self, *arguments):
        return self.run("-m", "pip", "install", "--quiet", "--only-binary", ":all:", *arguments)
