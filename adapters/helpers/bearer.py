"""The start of an adapter for an HTTP API that takes a bearer token."""

from dataclasses import dataclass

from memaccept.adapters.helpers.http import HttpClient, HttpOptions
from memaccept.contract import Adapter


@dataclass(frozen=True, kw_only=True)
class BearerOptions(HttpOptions):
    token: str | None = None
    """Sent as `Authorization: Bearer`."""


class BearerAdapter(Adapter):
    Options = BearerOptions
    network_option = "url"

    def open(self) -> None:
        token = self.options.token
        self.http = HttpClient(self.options, self.context, {"Authorization": f"Bearer {token}"} if token else {})

    def close(self) -> None:
        self.http.close()
