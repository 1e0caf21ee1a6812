"""What a recipe says: which package a product is, and what its adapter's options have to point at."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from memaccept.candidates.recipes.published import Published


@dataclass(frozen=True)
class Download:
    """What fills one folder of the cache."""

    name: str
    source: Literal["PyPI", "npm", "conda-forge", "Hugging Face"]
    items: tuple[str, ...]
    """Packages as their installer takes them; or a model's repository, and then its files."""
    megabytes: int
    """Roughly what it takes on disk, with its dependencies."""
    python: tuple[int, int] = (3, 11)
    """The oldest Python that will do."""
    sqlite_extensions: bool = False
    """It needs a Python whose SQLite loads extensions, which many builds don't."""
    uv_flags: tuple[str, ...] = ()
    refuses_root: bool = False
    """Its server runs through `unprivileged.account`."""


Command = Sequence[str | Path]


class Site(Protocol):
    """What a recipe's services are started with. All that is made through it ends with the run."""

    @property
    def version(self) -> str:
        """The product's release."""

    @property
    def given(self) -> Mapping[str, str]:
        """The adapter's options, without the recipe's."""

    @property
    def home(self) -> Path:
        """The HOME and current folder of every server, so that none reads or writes the user's. It lies in `data`."""

    @property
    def data(self) -> Path:
        """All that the product writes lies in here, and is searched for deleted text."""

    def data_of(self, server: str) -> Path:
        """A new folder in `data`, for one server's files."""

    @property
    def environment(self) -> Mapping[str, str]:
        """What a server may see: none of the user's credentials, and beyond loopback a proxy that refuses."""

    @property
    def gateway_url(self) -> str:
        """For a server that calls a model. The gateway listens only once the run begins, after the server starts."""

    def address(self, service: "Service") -> str:
        """Start a service, unless it is running already."""

    def proxied(self, url: str) -> str:
        """For a server: its database's URL, through a proxy with which the run can make that database fail."""

    def folder(self, download: Download | None = None) -> Path:
        """Where a download lies; by default, the product."""

    def program(self, name: str, download: Download | None = None) -> Path:
        """One of a download's programs; by default, of the product's."""

    def scratch(self, under: Path | None = None) -> Path:
        """A new folder that goes when the run ends. It is never searched, so it is not for the product's data."""

    def port(self) -> int:
        """A free one, and never the same twice."""

    def execute(self, name: str, command: Command, settings: Mapping[str, str] | None = None) -> None:
        """Run a program that prepares the server `name`."""

    def serve(
        self, name: str, command: Command, ready: int | Callable[[], bool], settings: Mapping[str, str] | None = None
    ) -> None:
        """Start a server, and wait until `ready` says so or, if that is a port, until it listens there."""


@dataclass(frozen=True)
class Service:
    """The value of an option that is only known on the spot, such as the address of a server."""

    name: str
    start: Callable[[Site], str]
    downloads: tuple[Download, ...] = ()
    needs: tuple["Service", ...] = ()
    """The services whose address `start` asks for."""
    holds_the_memory: bool = False
    """The server of this name is the one that the `restart` fixture kills."""
    stores_nothing: bool = False
    """The product's data stays in the site's `data` even if the user gives this option."""

    def all_downloads(self) -> Iterator[Download]:
        yield from self.downloads
        for service in self.needs:
            yield from service.all_downloads()


Options = Mapping[str, Service]


@dataclass(frozen=True)
class Recipe:
    package: str
    """Its name in the registry, with extras if it has any. The version that the user gives is this package's."""
    version: str
    """The release that docs/results.md reports on."""
    megabytes: int
    published: Published
    source: Literal["PyPI", "npm"] = "PyPI"
    beside: tuple[str, ...] = ()
    """Other packages that go into its environment."""
    library: bool = False
    """The adapter imports the product, so the kit runs in the product's environment."""
    python: tuple[int, int] = (3, 11)
    sqlite_extensions: bool = False
    options: Options | Callable[[Mapping[str, str]], Options] = field(default_factory=dict)
    """The adapter's options that say where things are, or a function from the user's own options to those.

    An option that the user gives wins, and its service is then neither downloaded nor started. Any other default
    belongs to the adapter, so that it holds for a copy that the user installed too.
    """
    stores_elsewhere: Callable[[Mapping[str, str]], bool] | None = None
    """For a product whose own settings can name a database: whether they do, given the user's options."""
