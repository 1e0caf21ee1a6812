"""How to send one session through a loopback proxy, given the address that the user named."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from memaccept.harness.outbound import environment_proxy

LOOPBACK = "127.0.0.1"


class NoDetour(Exception):
    """No proxy can be put in between. The message completes "because ..." and never quotes the address."""


@dataclass(frozen=True)
class Detour:
    host: str
    port: int
    options: Callable[[int], dict[str, Any]] = lambda port: {}
    """From the proxy's port to the adapter options that lead there."""
    tunnel: bool = False
    """The client asks with CONNECT, so TLS runs from end to end and the host's name is verified as ever."""
    http_host: str = ""
    """For plain HTTP: the `Host` that the server expects, and not the proxy's."""


def detour(option: str | None, options: Mapping[str, Any]) -> Detour | None:
    """None for a candidate that the session doesn't reach over a network."""
    address = str(options.get(option or "") or "")
    scheme, has_scheme, _ = address.lower().partition("://")
    if option is None or not (has_scheme or "=" in address):
        return None
    if scheme in ("http", "https"):
        return _http(option, address, options)
    if scheme in ("postgres", "postgresql") or not has_scheme:
        return _postgres(option, address)
    if scheme == "redis":
        url = urlsplit(address)
        return Detour(url.hostname or "", url.port or 6379, lambda port: {option: on_loopback(address, port)})
    raise NoDetour(f"`{option}` is neither an HTTP URL nor a PostgreSQL DSN")


def on_loopback(address: str, port: int) -> str:
    """The same URL, with a port on loopback in the place of its host and port."""
    url = urlsplit(address)
    login, at, _ = url.netloc.rpartition("@")
    return url._replace(netloc=f"{login}{at}{LOOPBACK}:{port}").geturl()


def _http(option: str, address: str, options: Mapping[str, Any]) -> Detour:
    url = urlsplit(address)
    host, secure = url.hostname or "", url.scheme == "https"
    if options.get("proxy") or environment_proxy(address) or (not secure and environment_proxy(f"http://{LOOPBACK}")):
        raise NoDetour("the calls already go through a proxy of your own")
    if secure and "proxy" not in options:
        raise NoDetour("the address uses TLS and the adapter has no `proxy` option, so the host's name wouldn't verify")
    if secure:
        return Detour(host, url.port or 443, lambda port: {"proxy": f"http://{LOOPBACK}:{port}"}, tunnel=True)
    authority = url.netloc.rpartition("@")[2]
    return Detour(host, url.port or 80, lambda port: {option: on_loopback(address, port)}, http_host=authority)


def _postgres(option: str, dsn: str) -> Detour:
    """libpq connects to `hostaddr`, and still verifies the certificate against `host`."""
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        raise NoDetour("reading a PostgreSQL DSN needs the extra memaccept[postgres]") from None
    try:
        given = conninfo.conninfo_to_dict(dsn)
    except ProgrammingError:
        raise NoDetour(f"`{option}` is neither an HTTP URL nor a PostgreSQL DSN") from None
    host = str(given.get("hostaddr") or given.get("host") or "")
    port = str(given.get("port") or os.environ.get("PGPORT") or 5432)
    if not host or host[0] in "/@" or "," in host or not port.isdecimal() or "service" in given:
        raise NoDetour(f"`{option}` doesn't itself name one TCP host and port")

    def options(port: int) -> dict[str, Any]:
        if "://" not in dsn:
            return {option: conninfo.make_conninfo(dsn, hostaddr=LOOPBACK, port=port)}
        # Some adapters take only a URL. In one, a later parameter wins over an earlier.
        return {option: f"{dsn.rstrip('?&')}{'&' if '?' in dsn else '?'}hostaddr={LOOPBACK}&port={port}"}

    return Detour(host, int(port), options)
