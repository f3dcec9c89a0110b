"""A model that says whatever a test wants, behind a real OpenAI-compatible port."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        shape = request.get("response_format", {}).get("json_schema", {}).get("name", "tools")
        reply = self.server.replies.get(shape, "I am a teapot")
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, list):
            calls = [{"name": name, "arguments": json.dumps(args)} for name, args in reply]
            message = {"tool_calls": [{"id": "1", "type": "function", "function": call} for call in calls]}
        else:
            message = {"content": reply if isinstance(reply, str) else json.dumps(reply)}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant"} | message}
        body = json.dumps({"id": "1", "object": "chat.completion", "model": "mock", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def model(monkeypatch):
    """`model.replies` maps a reply's class name, or "tools", to an object, text, tool calls, or a function for them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.handle_error = {}, [], lambda *args: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MEREHAVEN_MODEL", "openai:mock")
        monkeypatch.setenv("MEREHAVEN_MODEL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        yield server
        server.shutdown()
