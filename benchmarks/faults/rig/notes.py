"""For one control, a guard that does not record which steps have begun."""

from dataclasses import replace
from types import ModuleType
from typing import Any

from ..shared_files import Safeguard, SharedFiles


def install(graph_thread: ModuleType) -> None:
    save_note = graph_thread.save_note
    files = SharedFiles.from_environment()

    def save_forgetfully(*args: Any) -> Any:
        *place, note = args
        if files.orders().removed == Safeguard.RECORD:
            note = replace(note, begun=None)
        return save_note(*place, note)

    vars(graph_thread)["save_note"] = save_forgetfully
