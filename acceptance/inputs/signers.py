"""Who can sign. A plan is held to the same rules as a sign-off, so that it asks for none that can't be given."""

from unicodedata import normalize
from urllib.parse import quote

MAX_SIGNOFFS = 100
MAX_QUOTED_IDENTITY = 160


def valid_identity(identity: str) -> str:
    """An allowed-signers file reads these characters as a pattern or a list, so they can't name one person."""
    if not identity or identity != " ".join(identity.split()) or not identity.isprintable():
        raise ValueError("expected a name or an address on one line, such as dana@example.com")
    if identity.startswith("-") or set(identity) & set('*?!,"'):
        raise ValueError("expected an identity that doesn't start with - and has none of * ? ! , \"")
    if len(in_file_name(identity)) > MAX_QUOTED_IDENTITY:
        raise ValueError(f"expected at most {MAX_QUOTED_IDENTITY} characters once percent-encoded")
    return identity


def in_file_name(identity: str) -> str:
    return quote(identity, safe="@+")


def person(identity: str) -> str:
    """The same for every spelling of one identity."""
    return normalize("NFKC", identity).casefold()
