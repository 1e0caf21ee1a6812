"""Azure OpenAI, Gemini, Ollama and Bedrock through the gateway: as plain HTTP, and with their own SDKs."""

import json
import os
import struct
import subprocess
from base64 import b64encode
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from zlib import crc32

import pytest

from memaccept.evidence.encoding import encode
from memaccept.gateway.traffic import Disturbance
from memaccept.gateway.usage import usage_of
from support import model_sdk_calls
from support.gateways import adding, gateway_to
from support.recording_server import recording

KEY = "planted-5be0c1d2"
AMAZON_EVENTS = {"Content-Type": "application/vnd.amazon.eventstream"}


def frame(kind, data):
    fields = {b":message-type": b"event", b":event-type": kind.encode()}
    headers = b"".join(bytes([len(n)]) + n + struct.pack(">BH", 7, len(value)) + value for n, value in fields.items())
    payload = json.dumps(data).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    start = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
    return start + struct.pack(">I", crc32(start))


class Example(NamedTuple):
    path: str
    recorded: tuple
    """The model, whether it embeds, and the tokens in and out."""
    body: object
    headers: dict = {}  # noqa: RUF012
    sdk_reads: object = 9


GEMINI = {"usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 2, "thoughtsTokenCount": 3}}
OLLAMA = {"message": {"role": "assistant", "content": ""}, "done": True, "prompt_eval_count": 9, "eval_count": 2}
BEDROCK = {"usage": {"inputTokens": 9, "outputTokens": 2, "totalTokens": 11}}
METRICS = {"amazon-bedrock-invocationMetrics": {"inputTokenCount": 9, "outputTokenCount": 2}}
EXAMPLES = {
    "azure": {
        "chat": Example(
            "/openai/deployments/small/chat/completions?api-version=2024-10-21",
            ("small", False, 9, 2),
            {"usage": {"prompt_tokens": 9, "completion_tokens": 2}},
        ),
        "embed": Example(
            "/openai/deployments/vectors/embeddings?api-version=2024-10-21",
            ("vectors", True, 9, None),
            {"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 9}},
        ),
    },
    "gemini": {
        "chat": Example("/v1/models/small:generateContent", ("small", False, 9, 5), GEMINI),
        "stream": Example(
            "/v1/models/small:streamGenerateContent?alt=sse",
            ("small", False, 9, 5),
            f'data: {{"usageMetadata": {{"candidatesTokenCount": 1}}}}\r\n\r\ndata: {json.dumps(GEMINI)}\r\n\r\n',
            {"Content-Type": "text/event-stream"},
        ),
        "embed": Example(
            "/v1/models/vectors:batchEmbedContents",
            ("vectors", True, None, None),
            {"embeddings": [{"values": [0.5]}]},
            sdk_reads=[0.5],
        ),
    },
    "ollama": {
        "chat": Example("/api/chat", ("small", False, 9, 2), OLLAMA),
        "stream": Example(
            "/api/chat",
            ("small", False, 9, 2),
            f'{{"message": {{"role": "assistant", "content": "Hi"}}}}\n{json.dumps(OLLAMA)}\n',
            {"Content-Type": "application/x-ndjson"},
        ),
        "embed": Example("/api/embed", ("vectors", True, 9, None), {"embeddings": [[0.5]], "prompt_eval_count": 9}),
    },
    "bedrock": {
        "chat": Example("/model/profile%2Fsmall%3A0/converse", ("profile/small:0", False, 9, 2), BEDROCK),
        "stream": Example(
            "/model/profile%2Fsmall%3A0/converse-stream",
            ("profile/small:0", False, 9, 2),
            frame("messageStop", {"stopReason": "end_turn"}) + frame("metadata", BEDROCK),
            AMAZON_EVENTS,
        ),
        "own-stream": Example(
            "/model/small/invoke-with-response-stream",
            ("small", False, 9, 2),
            frame("chunk", {"bytes": b64encode(json.dumps(METRICS).encode()).decode()}),
            AMAZON_EVENTS,
        ),
        "embed": Example(
            "/model/amazon.titan-embed-text-v2%3A0/invoke",
            ("amazon.titan-embed-text-v2:0", True, 9, None),
            {"embedding": [0.5]},
            {"X-Amzn-Bedrock-Input-Token-Count": 9},
            sdk_reads={"embedding": [0.5]},
        ),
    },
}
SERVER_ERRORS = {
    "azure": "InternalServerError",
    "gemini": "ServerError",
    "ollama": "ResponseError",
    "bedrock": "ClientError",
}


@contextmanager
def model_that_answers(*examples):
    """Yields a gateway, a client of it, and what reached the model."""
    replies = iter(examples)

    def answer(request):
        example = next(replies)
        return 200, example.body, example.headers

    with recording(answer) as model, gateway_to(f"{model.url}/base") as (gateway, client):
        yield gateway, client, model.seen


def recorded(calls):
    return [(call.model, call.embeds, call.input_tokens, call.output_tokens) for call in calls]


def status_of(gateway, method, target, body=None):
    """The target goes exactly as it is spelt."""
    connection = HTTPConnection(*gateway.server_address, timeout=20)
    connection.request(method, target, body)
    status = connection.getresponse().status
    connection.close()
    return status


@pytest.mark.parametrize("prefix", ["/v1", "/A/v1"])
@pytest.mark.parametrize("vendor", EXAMPLES)
def test_a_vendors_calls_pass_as_they_are_and_are_understood(vendor, prefix):
    examples = EXAMPLES[vendor].values()
    with model_that_answers(*examples) as (gateway, _, seen):
        for example in examples:
            body = {"model": example.recorded[0]} if vendor == "ollama" else {}
            assert status_of(gateway, "POST", prefix + example.path, json.dumps(body)) == 200
        assert gateway.traffic.wait_until_idle(0, 20)
        assert recorded(gateway.traffic.take()) == [example.recorded for example in examples]
    assert [request.target for request in seen] == [f"/base{example.path}" for example in examples]


@pytest.mark.parametrize(
    "path", ["/openai/deployments/a/embeddings?api-version=1", "/v1beta/models/a:embedContent?key=1", "/api/embed"]
)
def test_a_call_outside_v1_is_passed_on_with_its_whole_path(path):
    with model_that_answers(Example("", (), {})) as (gateway, _, seen):
        assert status_of(gateway, "POST", path, '{"model": "a"}') == 200
        assert recorded(gateway.traffic.take()) == [("a", True, None, None)]
    assert [request.target for request in seen] == [f"/base{path}"]


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/"), ("DELETE", "/api/delete"), ("PUT", "/a/b/"), ("PATCH", "/.well/a..b"), ("POST", "/api/show")],
)
def test_a_request_that_runs_no_model_is_passed_on_and_not_recorded(method, path):
    with model_that_answers(Example("", (), {})) as (gateway, _, seen):
        assert status_of(gateway, method, path, '{"model": "small"}') == 200
        assert gateway.traffic.take() == []
    assert [(each.method, each.target, each.body) for each in seen] == [(method, f"/base{path}", {"model": "small"})]


@pytest.mark.parametrize(
    "path",
    ["/..", "/../x", "/a/../../x", "/%2E%2e/x", "/..%2Fx", "/%252e%252e/x", "/..\\x", "/..;/x", "/v1/..", "/x#y", "*"],
)
def test_no_path_leads_above_the_upstream(path):
    with model_that_answers() as (gateway, _, seen):
        assert status_of(gateway, "GET", path) == 404
    assert seen == []


def test_a_path_that_looks_like_a_host_stays_under_the_upstream():
    with recording(lambda request: {}) as other, recording(lambda request: {}) as model:
        host = other.url.removeprefix("http://")
        with gateway_to(model.url) as (gateway, _):
            assert [status_of(gateway, "GET", path) for path in (f"//{host}/x", f"/@{host}/x")] == [200, 200]
    assert ([request.target for request in model.seen], other.seen) == ([f"/{host}/x", f"/@{host}/x"], [])


@pytest.mark.parametrize("body", [b"\0" * 40, b"\xff" * 40, frame("chunk", {"bytes": "é"}), frame("a", BEDROCK)[:-9]])
def test_a_damaged_stream_has_no_tokens(body):
    assert usage_of({"content-type": AMAZON_EVENTS["Content-Type"]}, body) == (None, None)


@contextmanager
def sdk_calling(home, vendor, url, *names):
    if not (python := os.environ.get("MEMACCEPT_SDK_PYTHON")):
        pytest.skip("needs MEMACCEPT_SDK_PYTHON, an interpreter with tests/hosted-sdks.txt installed")
    # Nothing is inherited, so that no real key or address reaches an SDK.
    alone = {"HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}
    command = [python, "-I", model_sdk_calls.__file__, vendor, url, KEY, *names]
    with subprocess.Popen(command, env=alone, stdout=subprocess.PIPE) as sdk:
        yield map(json.loads, sdk.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["/v1", "/A/v1"])
@pytest.mark.parametrize("vendor", EXAMPLES)
def test_a_vendors_sdk_works_through_the_gateway(vendor, prefix, tmp_path):
    examples = EXAMPLES[vendor].values()
    with model_that_answers(*examples) as (gateway, _, seen):
        with sdk_calling(tmp_path, vendor, gateway.url.removesuffix("/v1") + prefix, *EXAMPLES[vendor]) as results:
            assert list(results) == [example.sdk_reads for example in examples]
        assert recorded(gateway.traffic.take()) == [example.recorded for example in examples]
    assert [request.target for request in seen] == [f"/base{example.path}" for example in examples]
    assert all(KEY in str(request.headers) for request in seen)


@pytest.mark.slow
@pytest.mark.parametrize("vendor", EXAMPLES)
def test_a_call_of_a_vendors_sdk_is_held_or_failed_and_its_key_is_not_kept(vendor, tmp_path):
    chat = EXAMPLES[vendor]["chat"]
    with model_that_answers(chat._replace(body=chat.body | {"echo": KEY})) as (gateway, _, seen):
        traffic, hold = gateway.traffic, Disturbance(1, deadline=60)
        write = traffic.watch("A", adding("Hello"), hold)
        with sdk_calling(tmp_path, vendor, gateway.url, "chat", "chat") as results:
            assert traffic.wait_until(lambda: hold.began, 60)
            assert seen == []
            write.disturbance = Disturbance(1, deadline=60, fault="500")  # It counts from here.
            traffic.end(hold)
            assert list(results) == [9, SERVER_ERRORS[vendor]]
        traffic.replied(write, 1)
        held, failed = traffic.take()
    assert (held.held_until > 0, failed.fault, len(seen)) == (True, "500", 1)
    assert "[redacted]" in held.reply
    assert KEY.encode() not in encode(held)
