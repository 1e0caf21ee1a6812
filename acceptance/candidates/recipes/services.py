"""The services that several products need."""

import os
import shlex
import subprocess
from pathlib import Path
from secrets import token_hex

from memaccept.candidates.recipes import unprivileged
from memaccept.candidates.recipes.recipe import Download, Service, Site

MINILM = Download("minilm", "Hugging Face", ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", "tokenizer.json"), 90)
_ONNX = Download("onnxruntime", "PyPI", ("onnxruntime", "tokenizers<0.23"), 170)
_POSTGRES = Download("postgresql", "conda-forge", ("postgresql=18.6", "pgvector=0.8.1"), 160, refuses_root=True)


def command(program: str, *arguments: str) -> Service:
    """A program of the product's, as the option `command` of an adapter that starts it by itself."""
    return Service(program, lambda site: shlex.join([str(site.program(program)), *arguments]))


def _start_embeddings(site: Site) -> str:
    port, script = site.port(), Path(__file__).with_name("embedding_server.py")
    site.serve("MiniLM", [site.program("python", _ONNX), "-I", script, str(port), site.folder(MINILM)], port)
    return f"http://127.0.0.1:{port}/v1"


def _start_postgres(site: Site) -> str:
    user = unprivileged.account(site, "postgresql", site.folder(_POSTGRES))
    programs, data, password_file = user.programs / "bin", user.folder / "data", user.folder / "password"
    password, port = token_hex(16), str(site.port())
    with password_file.open("x") as file:
        os.fchmod(file.fileno(), 0o644)  # Its folder keeps others out.
        file.write(password)
    login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={password_file}"]
    settings = ["--encoding=UTF8", "--no-locale", "--no-sync"]
    site.execute("PostgreSQL", [*user.launcher, programs / "initdb", data, *login, *settings])
    probe = [str(programs / "pg_isready"), "--quiet", "--host=127.0.0.1", f"--port={port}"]
    listening = ["-h", "127.0.0.1", "-p", port, "-k", "", "-N", "500"]
    server = [*user.launcher, str(programs / "postgres"), "-D", str(data), *listening]
    site.serve("PostgreSQL", server, lambda: subprocess.call(probe, env=site.environment) == 0)
    address = f"127.0.0.1:{port}/postgres"
    psql = [str(programs / "psql"), "-X", f"postgresql://postgres@{address}", "-c", "CREATE EXTENSION vector"]
    site.execute("PostgreSQL", psql, {"PGPASSWORD": password})
    return f"postgresql://postgres:{password}@{address}"


EMBEDDINGS = Service("MiniLM", _start_embeddings, (_ONNX, MINILM), stores_nothing=True)
"""An OpenAI-compatible base URL, ending in /v1, that embeds with all-MiniLM-L6-v2 in 384 dimensions."""
POSTGRES = Service("PostgreSQL", _start_postgres, (_POSTGRES,), holds_the_memory=True)
"""The DSN of an empty database with pgvector."""
