"""Everything that a run needs, on loopback: Merehaven, its broker, an Agent Server, two replicas and a gateway."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from langgraph.checkpoint.postgres import PostgresSaver

from merehaven.home import Home
from merehaven.stack.postgres import Cluster

from ... import releases
from ...speed.client import Client, free_port
from ...stack import Stack, eventually, keep_logs
from ..database import Database, address_of
from ..shared_files import SETTING, SharedFiles
from . import projects
from .disk import small_disk
from .kinds import Way
from .network import Losses, Proxy
from .programs import Answering, Gateway, Program

AGENT_SERVER = projects.ROOT / ".venv/agent-server/bin/langgraph"
GRACE_SECONDS = 40
"""In place of the five minutes after which a request that is not reported on needs a manager."""
_OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}


@dataclass(frozen=True)
class Site:
    stack: Stack
    folder: Path
    files: SharedFiles
    database: Database
    url: str
    """Merehaven, by way of the network that loses things."""
    tokens: dict[str, str]
    broker: Program
    replicas: Sequence[Answering]
    gateway: Gateway
    exits: ExitStack

    def start_external_agents(self) -> None:
        """Version 1 has no requests, so these wait for the upgrade."""
        for program in (*self.replicas, self.gateway):
            self.exits.enter_context(program)


@contextmanager
def released_site(losses: Losses, *, log: Path | None = None) -> Iterator[Site]:
    """Start it all, with Merehaven at its first release. `log` gets what each program printed."""
    with ExitStack() as exits:
        # Apart from the stack's folder, so that killing all of Merehaven leaves the others running.
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="merehaven-faults-"))).resolve()
        folder.chmod(0o711)
        projects.lay_out(folder)
        files = SharedFiles(folder / "shared-files")
        files.folder.mkdir()
        release = releases.install(releases.RELEASES[0], folder)
        config = folder / Way.HOSTED / "langgraph.json"
        env = {SETTING: str(files.folder), "PYTHONPATH": str(folder)}
        stack = exits.enter_context(Stack("--config", config, env=env, program=[release / "bin/merehaven"]))
        outside = {name: value for name, value in stack.env.items() if name != "MEREHAVEN_HOME"}
        exits.enter_context(small_disk(stack.home))
        exits.callback(stack.kill)
        if log:
            exits.callback(keep_logs, [folder, folder / Way.REMOTE, stack.folder], log)

        port = free_port()
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        broker = exits.enter_context(Program("broker", redis, folder, outside))
        stack.env["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
        stack.env["MEREHAVEN_REQUEST_GRACE_SECONDS"] = str(GRACE_SECONDS)
        server = exits.enter_context(_agent_server(folder / Way.REMOTE, outside))
        stack.start()
        tokens = {role: stack.api(role, role).token for role in ("manager", "service")}
        stack.command("connect", exits.enter_context(Proxy(lambda: server, losses)).url)
        url = exits.enter_context(Proxy(lambda: stack.url, losses)).url
        exits.callback((database := Database(stack.home)).close)

        outside |= {"MEREHAVEN_URL": url, "MEREHAVEN_TOKEN": tokens["service"]}
        outside["CHECKPOINTS_URL"] = exits.enter_context(_checkpointer(folder / "checkpoints"))
        service = [sys.executable, "-m", f"{projects.AGENTS}.service"]
        replicas = [Answering("replicas", service, folder, outside) for _ in range(2)]
        command = [sys.executable, "-c", "from merehaven_client.mcp.command import main; main()", "--agent", "mcp_tool"]
        command += ["--", sys.executable, "-m", f"{projects.AGENTS}.mcp_server"]
        gateway = Gateway("gateway", command, folder, outside)
        yield Site(stack, folder, files, database, url, tokens, broker, replicas, gateway, exits)


@contextmanager
def _agent_server(project: Path, env: dict[str, str]) -> Iterator[str]:
    port = free_port()
    flags = f"--host 127.0.0.1 --port {port} --no-browser --no-reload --allow-blocking --n-jobs-per-worker 20"
    command = [AGENT_SERVER, "dev", *flags.split(), "--server-log-level", "error"]
    with Program("agent-server", command, project, env | _OFFLINE):
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: Client(url).is_answering("/ok"), seconds=180, every=0.5)
        yield url


@contextmanager
def _checkpointer(folder: Path) -> Iterator[str]:
    """The replicas' own PostgreSQL, which goes on running when Merehaven's does not."""
    folder.mkdir(mode=0o711)
    cluster = Cluster(Home(folder))
    with cluster.in_use():
        with PostgresSaver.from_conn_string(address_of(cluster)) as saver:
            saver.setup()
        yield address_of(cluster)
