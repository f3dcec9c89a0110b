"""Asking a runner about a graph's nodes and its input, for registration."""

from ...domain.errors import Invalid
from ...domain.threads import RESERVED_STATE
from ...domain.versions import FIRST_VERSION
from ...models import Thread, Trouble
from ...runner.messages import GraphInfo
from ...runner.sources import GraphSource
from ..base import RunFailed, Unreachable
from ..configfiles import Project
from ..project_file import FILE_NAME
from .runtime import open_thread


def inspect_graph(project: Project, source: GraphSource, *, store_part: str) -> GraphInfo:
    """Load a graph and describe it. A factory is called once. Raises Invalid if that fails."""
    try:
        with open_thread(project, source, Thread(graph_thread_id="outline"), store_part=store_part, lease=None) as it:
            found = it.describe()
    except (RunFailed, Unreachable) as error:
        if isinstance(error, RunFailed) and error.trouble is Trouble.TIME_LIMIT:
            cause = "its factory did not return within the time limit."
            raise Invalid(f"Graph “{source.name}” ({source.target}) cannot be loaded: {cause}") from None
        where = "" if source.version == FIRST_VERSION else f"In “{project.name}”, version {source.version}: "
        raise Invalid(f"{where}{error}") from None
    _check_mappings(source, found)
    return found


def _check_mappings(source: GraphSource, graph: GraphInfo) -> None:
    """Refuse an answer mapping that can never apply: its breakpoint would lack the answers that its author meant."""
    for mapping in source.settings.answer_mappings:
        if mapping.breakpoint and (mapping.breakpoint not in graph.nodes or "|" in mapping.breakpoint):
            raise Invalid(f"{FILE_NAME}: “{source.name}” has no node “{mapping.breakpoint}” to stop at.")
        if unknown := mapping.state_keys - (set(graph.state_keys) - set(RESERVED_STATE)):
            raise Invalid(f"{FILE_NAME}: the state of “{source.name}” has no “{min(unknown)}” that an answer can set.")
