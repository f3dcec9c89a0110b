"""A server that speaks enough of OpenAI's and Anthropic's protocols to be a judge's model."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.path, str(self.headers), body))
        status, text = self.server.answer(body["messages"][-1]["content"])
        reply = {"id": "1", "model": "small", "role": "assistant", "type": "message"}
        reply["choices"] = [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}]
        reply["content"] = [{"type": "text", "text": text}]
        reply["usage"] = {"input_tokens": 1, "output_tokens": 1}
        with suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            if status == 307:
                self.send_header("location", text)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def model_server(answer):
    """`answer` is given the case's text, and returns a status and the reply, or 307 and an address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer = answer
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
