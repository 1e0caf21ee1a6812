"""One chat completion, within a limit on time and size. Whatever goes wrong is returned, never raised."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import anyio
import httpx

from memaccept.contract import InputError
from memaccept.harness.outbound import usable_proxy
from memaccept.harness.pace import retry_after
from memaccept.http_clients import Destination
from memaccept.inputs.plan import Plan

KEY_VARIABLE = "MEMACCEPT_MODEL_KEY"
MAX_REPLY_BYTES = 1 << 20
MAX_WAITS = 2
_PATH = "/chat/completions"
_WISHES = ("response_format", "temperature")
_REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?sorry[,.] (?:but )?)?I (?:can['’]t|cannot|won['’]t|am unable to) "
    r"(?:help|assist|comply)(?: you)? with (?:that|this)(?: request)?\.?",
    re.IGNORECASE,
)

Request = Callable[[Sequence[str]], dict[str, object]]
"""Makes a request's body, given the optional fields that the server has not rejected."""


@dataclass
class Attempt:
    request: dict[str, object]
    status: int | None = None
    reply: str = ""


@dataclass(frozen=True)
class Reply:
    text: str
    error: str
    attempts: tuple[Attempt, ...]


class _Failure(Exception):
    def __init__(self, reason: str, text: str = "") -> None:
        super().__init__(reason)
        self.text = text


class Endpoint:
    """It never follows a redirect, so the key goes to the given host alone."""

    def __init__(self, base: str, key: str, timeout: float, wishes: tuple[str, ...]) -> None:
        self._url = _completions_url(base)
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(f"{KEY_VARIABLE}: expected the key alone, in ASCII and with no spaces.")
        if key and self._url.userinfo:
            raise InputError(f"Expected a login in --mem-model-url or a key in {KEY_VARIABLE}, not both.")
        self.credentials = (key,) if key else ()
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        self._headers |= {"Authorization": f"Bearer {key}"} if key else {}
        self._server = Destination(self._url, usable_proxy(str(self._url)))
        self._timeout = timeout
        self._wishes = wishes

    def complete(self, request: Request) -> Reply:
        attempts: list[Attempt] = []
        text = error = ""
        try:
            text = anyio.run(self._complete, request, attempts)
        except _Failure as failure:
            text, error = failure.text, str(failure)
        except TimeoutError:
            error = f"the model gave no whole reply within {self._timeout:g} s (see --mem-timeout)"
        except (httpx.HTTPError, OSError) as failure:
            error = f"no reply from the model at {self._url.netloc.decode()}: {str(failure) or type(failure).__name__}"
        return Reply(text, error, tuple(attempts))

    async def _complete(self, request: Request, attempts: list[Attempt]) -> str:
        wishes, waits = self._wishes, 0
        async with self._server.client(httpx.AsyncClient, timeout=httpx.Timeout(None), headers=self._headers) as client:
            # httpx limits each read, which a server that trickles its reply never trips.
            with anyio.fail_after(self._timeout) as limit:
                while True:
                    attempts.append(attempt := Attempt(request(wishes)))
                    response = await self._post(client, attempt)
                    if response.is_success:
                        self._wishes = wishes
                        return _content(attempt.reply)
                    wait = _retry_after(response)
                    if wait is not None and waits < MAX_WAITS and anyio.current_time() + wait < limit.deadline:
                        waits += 1
                        await anyio.sleep(wait)
                    elif rejected := _rejected(wishes, attempt):
                        wishes = tuple(wish for wish in wishes if wish != rejected)
                    else:
                        raise _Failure(_why_not(response, attempt.reply))

    async def _post(self, client: httpx.AsyncClient, attempt: Attempt) -> httpx.Response:
        content = bytearray()
        async with client.stream("POST", self._url, content=json.dumps(attempt.request)) as response:
            attempt.status = response.status_code
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise _Failure(f"the model's reply is past the limit of {MAX_REPLY_BYTES >> 20} MiB")
        attempt.reply = content.decode("utf-8-sig", "replace")
        return response


def named_model(plan: Plan, role: str) -> tuple[Endpoint, str]:
    """The plan's endpoint, and the name of the model there."""
    if not plan.model_url or not plan.model:
        raise InputError(
            f"The model {role} needs --mem-model-url (the base that ends in /v1) and --mem-model, "
            "or `model_url` and `model` in the plan. There is no default host."
        )
    return Endpoint(plan.model_url, os.environ.get(KEY_VARIABLE, "").strip(), plan.timeout, _WISHES), plan.model


def json_line(fields: Mapping[str, object]) -> str:
    """Data for a prompt. It stays on one line, so that a text in it can't pose as anything else."""
    line = json.dumps(fields, ensure_ascii=False)
    return line.translate({ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"})


def json_schema(name: str, properties: Mapping[str, object]) -> dict[str, object]:
    """The `response_format` that asks for an object with just these properties."""
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}


def _completions_url(base: str) -> httpx.URL:
    try:
        url = httpx.URL(base)
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 1 << 16:
            return url.copy_with(path=url.path.rstrip("/").removesuffix(_PATH) + _PATH)
    except (httpx.InvalidURL, ValueError):
        pass
    raise InputError("--mem-model-url: expected a URL that starts with http:// or https://, and ends in /v1.")


def _retry_after(response: httpx.Response) -> float | None:
    """The seconds that a throttling or busy server asks for."""
    return retry_after(response.headers) if response.status_code in (429, 503) else None


def _rejected(wishes: Sequence[str], attempt: Attempt) -> str | None:
    """The optional field to leave out next. Servers don't always name the one that they can't take."""
    named = [wish for wish in wishes if wish in attempt.reply.replace("json_schema", "response_format")]
    if attempt.status in (400, 422):
        return next(iter(named or wishes), None)
    return named[0] if named and attempt.status in (500, 501) else None


def _why_not(response: httpx.Response, body: str) -> str:
    """The body is given whole: cut short here, it could end in half a key, which redaction would miss."""
    status = response.status_code
    if 300 <= status < 400:
        return f"the model's server redirected (HTTP {status}); give the final address as --mem-model-url"
    asked = [
        f"{name}: {response.headers[name]}" for name in ("Retry-After", "retry-after-ms") if name in response.headers
    ]
    hints = {
        401: f" (check {KEY_VARIABLE})",
        404: " (check --mem-model, and that --mem-model-url ends in /v1)",
        429: f" (throttled; {', '.join(asked) or 'Retry-After: not given'})",
        503: f" ({', '.join(asked)})" if asked else "",
    }
    return f"the model's server replied HTTP {status}{hints.get(status, '')}: {body.strip()}".removesuffix(": ")


def _content(body: str) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        said = text.strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise _Failure(f"the reply is not a chat completion: {body}") from None
    if message.get("refusal") or finish in ("content_filter", "refusal") or _REFUSAL.fullmatch(said):
        raise _Failure(f"the model refused: {message.get('refusal') or said or finish}", text)
    if finish in ("length", "max_tokens", "model_length", "abort", "error") or _breaks_off(said):
        raise _Failure(f"the model's reply was cut off (finish_reason: {finish})", text)
    if not said.rpartition("</think>")[2].strip():
        raise _Failure("the model's reply holds no answer", text)
    return str(text)


def _breaks_off(text: str) -> bool:
    """Some servers report `stop` for a reply that ends inside its JSON or its reasoning."""
    text = text.rpartition("</think>")[2].strip().removeprefix("```json").lstrip()
    outside_strings = re.sub(r'"(?:\\.|[^"\\])*+"?', "", text)
    return text.startswith("<think>") or (text[:1] == "{" and outside_strings.count("{") > outside_strings.count("}"))
