"""A real `langgraph dev`, serving a copy of the test graphs on a free loopback port."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

HERE = Path(__file__).parent
PROGRAM = Path(os.environ.get("AGENT_SERVER_BIN") or HERE.parents[1] / ".venv/agent-server/bin/langgraph").absolute()
HAZARDS = "payer payer_per_call booking fickle branch configured routed steered ending judged shipping".split()  # noqa: SIM905
OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}


def wait_until(condition, what, seconds=60):
    give_up_at = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up_at, f"Waited {seconds} seconds for {what}."
        time.sleep(0.05)
    return found


class DevServer:
    def __init__(self, folder):
        self.folder, self.files = folder, folder / "files"
        self.files.mkdir()
        shutil.copy(HERE.parent / "graphs/outside.py", folder)
        shutil.copy(HERE.parent / "graphs/branches.py", folder)
        shutil.copy(HERE.parent / "graphs/callers.py", folder)
        shutil.copy(HERE / "hazards.py", folder)
        shutil.copy(HERE / "graphs.py", folder / "counted.py")
        config = json.loads((HERE.parent / "graphs/langgraph.json").read_text())
        config["graphs"] = {name: path for name, path in config["graphs"].items() if path.startswith("./outside.py")}
        counted = ("payment", "twice", "fan", "sends", "mixed", "calls", "flow")
        config["graphs"] |= {name: f"./counted.py:{name}" for name in counted}
        config["graphs"] |= {name: f"./hazards.py:{name}" for name in HAZARDS}
        (folder / "langgraph.json").write_text(json.dumps(config))
        self.graphs = sorted(config["graphs"])
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.kill()
            self.http.close()

    def start(self):
        self.has_deleted = False
        flags = f"--host 127.0.0.1 --port {self.port} --no-browser --no-reload --allow-blocking --n-jobs-per-worker 20"
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "dev", *flags.split()],
                cwd=self.folder,
                env=os.environ | OFFLINE,
                stdout=log,
                stderr=log,
            )
        wait_until(self._answers, "the Agent Server to start")

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
        with suppress(httpx.TransportError):
            return self.http.post("/assistants/search", json={}).is_success
        return False

    def stop(self):
        """Gently, because `langgraph dev` saves its threads on the way out."""
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def effects(self, case):
        file = self.files / f"{case}.effects"
        return file.read_text().splitlines() if file.exists() else []

    # The rest is what another client of the server would do.

    def call(self, method, path, body=None):
        self.has_deleted |= method == "DELETE"
        reply = self.http.request(method, path, json=body).raise_for_status()
        return reply.json() if reply.content else None

    def begin(self, graph, value):
        thread_id = self.call("POST", "/threads", {})["thread_id"]
        self.send(thread_id, graph, input=value)
        return thread_id

    def send(self, thread_id, graph, **what):
        self.call("POST", f"/threads/{thread_id}/runs", {"assistant_id": graph} | what)

    def rest(self):
        wait_until(lambda: not self.call("POST", "/threads/search", {"status": "busy"}), "the runs to end")

    def runs(self, thread):
        return self.call("GET", f"/threads/{thread.graph_thread_id}/runs")

    def answers(self, thread):
        """How many of its runs carried an answer."""
        return sum(bool(run["kwargs"]["command"]) for run in self.runs(thread))

    def forget_threads(self):
        for row in self.call("POST", "/threads/search", {"limit": 1000}):
            self.call("DELETE", f"/threads/{row['thread_id']}")
        for file in self.files.iterdir():
            file.unlink()
