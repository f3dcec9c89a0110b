"""Finding a project's classes again when a checkpoint is read after a restart or a deploy."""

import importlib
import sys

import pytest

from reviews.runner.checkpoints.serializer import UnreadableValue

from .test_checkpoint_types import serializer, stock

KINDS = """
import dataclasses, enum, pydantic
class Status(enum.Enum):
    HELD = "held"
@dataclasses.dataclass
class Hold:
    amount: int
class Payee(pydantic.BaseModel):
    is_held: bool = False
"""


@pytest.fixture
def deploy(tmp_path, monkeypatch):
    """Writes the module `shop.kinds`, and forgets it as a restart would."""

    def forget():
        for name in ("shop", "shop.kinds"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()

    def deploy(text, folder=tmp_path):
        (folder / "shop").mkdir(parents=True, exist_ok=True)
        (folder / "shop" / "__init__.py").touch()
        (folder / "shop" / "kinds.py").write_text(text)
        monkeypatch.syspath_prepend(folder)
        forget()

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield deploy
    forget()


def stored_kinds():
    kinds = importlib.import_module("shop.kinds")
    return stock().dumps_typed([kinds.Status.HELD, kinds.Hold(5), kinds.Payee(is_held=True)])


@pytest.mark.parametrize("by", ["folder", "shop", "shop.kinds"])
def test_a_module_that_is_not_imported_yet_is_imported(deploy, tmp_path, by):
    deploy(KINDS)
    stored = stored_kinds()
    deploy(KINDS)
    reader = serializer(tmp_path) if by == "folder" else serializer(packages=[by])
    assert repr(reader.loads_typed(stored)) == "[<Status.HELD: 'held'>, Hold(amount=5), Payee(is_held=True)]"


def test_a_package_installed_beneath_the_project_is_not_imported(deploy, tmp_path):
    installed = tmp_path / ".venv" / "site-packages"
    deploy(KINDS, installed)
    stored = stored_kinds()
    deploy(KINDS, installed)
    with pytest.raises(UnreadableValue, match="not one of the project's modules"):
        serializer(tmp_path).loads_typed(stored)
    assert "shop" not in sys.modules


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"held"', '"kept"', r"shop\.kinds\.Status.*no longer has a member with the value 'held'"),
        ("class Hold", "class Block", r"shop\.kinds\.Hold.*no such class"),
        ("amount: int", "cents: int = 0", r"shop\.kinds\.Hold.*no longer has the field “amount”"),
        ("amount: int", "amount: int\n    payee: str", r"shop\.kinds\.Hold.*“payee” was not stored"),
        ("is_held", "is_blocked", r"shop\.kinds\.Payee.*no longer has the field “is_held”"),
        ("import dataclasses", "import gone_away, dataclasses", r"importing shop\.kinds raised ModuleNotFoundError"),
    ],
)
def test_a_class_that_changed_during_the_pause_fails_loudly(deploy, tmp_path, old, new, message):
    deploy(KINDS)
    stored = stored_kinds()
    deploy(KINDS.replace(old, new))
    with pytest.raises(UnreadableValue, match=message):
        serializer(tmp_path).loads_typed(stored)
