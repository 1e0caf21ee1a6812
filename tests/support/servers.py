"""Throw-away servers on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

POSTGRES_PASSWORD = "pg-planted-7c41"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def reference_server(*arguments):
    """`memaccept serve`; yields its URL."""
    command = [sys.executable, "-m", "memaccept", "serve", "--port=0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def http_server(handler):
    """A `BaseHTTPRequestHandler` class, served from threads; yields its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _postgres_programs():
    on_path = [Path(found).parent for found in [shutil.which("initdb")] if found]
    for folder in [*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]:
        if (folder / "postgres").exists():
            return folder
    return pytest.skip("needs the PostgreSQL server's programs (initdb and postgres)")


@contextmanager
def postgres_server():
    """Yields a DSN with a password in it."""
    psycopg = pytest.importorskip("psycopg")
    programs, port = _postgres_programs(), free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(POSTGRES_PASSWORD)
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        initdb = ["-D", "data", "-U", "tester", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-sync"]
        subprocess.run([programs / "initdb", *initdb, "--no-locale"], check=True, **quietly)
        start = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        dsn = f"postgresql://tester:{POSTGRES_PASSWORD}@127.0.0.1:{port}/postgres"
        with subprocess.Popen([*start, "-c", "fsync=off", "-c", "max_connections=200"], **quietly) as server:
            try:
                for _ in range(300):
                    try:
                        psycopg.connect(dsn).close()
                        break
                    except psycopg.OperationalError:
                        time.sleep(0.1)
                yield dsn
            finally:
                server.send_signal(signal.SIGINT)
