"""Chat endpoints on loopback: a scripted one, and ollama with a real small model."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import httpx
import pytest

from support.servers import free_port, http_server


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {}, json.dumps({"choices": [choice]})


def records_in(body):
    """The records that a request's prompt holds."""
    return [json.loads(line) for line in body["messages"][-1]["content"].splitlines() if line.startswith("{")]


@contextmanager
def scripted_model(reply):
    """`reply(body)` gives a status, headers, and a text or an iterable of bytes. Yields the URL and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
            status, headers, content = reply(body)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            try:
                for chunk in [content.encode()] if isinstance(content, str) else content:
                    self.wfile.write(chunk)
            except OSError:
                self.close_connection = True  # The client gave up, as some tests mean it to.

        def log_message(self, *arguments):
            pass

    with http_server(Handler) as url:
        yield f"{url}/v1", requests


@contextmanager
def real_model():
    """Serves the model `smollm2`, and yields the URL."""
    if not os.environ.get("MEMACCEPT_MODEL_DIR"):
        pytest.skip("needs MEMACCEPT_MODEL_DIR, a folder that .ci/model has prepared")
    folder, host = Path(os.environ["MEMACCEPT_MODEL_DIR"]).resolve(), f"127.0.0.1:{free_port()}"
    with tempfile.TemporaryDirectory() as home:
        settings = {"HOME": home, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1", "OLLAMA_MODELS": str(folder / "models")}
        quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [folder / "ollama/bin/ollama", "serve"]
        with subprocess.Popen(command, env={"PATH": os.environ["PATH"], **settings}, **quietly) as server:
            try:
                for _ in range(600):
                    try:
                        httpx.get(f"http://{host}/api/version", timeout=60, trust_env=False)
                        break
                    except httpx.ConnectError:
                        assert server.poll() is None, "ollama stopped"
                        time.sleep(0.1)
                yield f"http://{host}/v1"
            finally:
                server.terminate()
