"""What the auditor brings: who holds which key, which keys are revoked, and the date to check against."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from memaccept.contract import InputError

_MAX_BYTES = 8 * 1024 * 1024
_KEY = re.compile(r"(?:sk-)?(?:ssh|ecdsa)-\S+\s+AAAA")
_KRL = b"SSHKRL\n\0"


@dataclass(frozen=True)
class RevokedKeys:
    """A KRL, as `ssh-keygen -k` makes it, or public keys, one a line."""

    path: Path
    content: bytes

    @property
    def is_krl(self) -> bool:
        return self.content.startswith(_KRL)

    @classmethod
    def read(cls, path: Path, bundle: Path) -> Self:
        if (as_saved := cls(path, _content(path, bundle))).is_krl:
            return as_saved
        text = _text(path, as_saved.content)
        for number, line in _entries(text).items():
            if not _KEY.match(line):
                raise InputError(f"{path}:{number}: expected a public key alone, or else a KRL from `ssh-keygen -k`.")
        return cls(path, text.encode())


@dataclass(frozen=True)
class AllowedSigners:
    """The auditor's own list of who holds which key."""

    path: Path
    text: str
    revoked: RevokedKeys | None
    at: datetime | None
    """When keys and certificates have to be valid, in UTC. None is now."""

    @classmethod
    def read(cls, path: Path | None, bundle: Path, revoked: Path | None, at: str | None) -> Self | None:
        if path is None:
            if revoked is not None or at is not None:
                raise InputError(f"{'--revoked-keys' if revoked else '--at'} needs --allowed-signers.")
            return None
        text = _text(path, _content(path, bundle))
        if not (lines := _entries(text)):
            raise InputError(f"{path} lists no signer.")
        for number, line in lines.items():
            if _KEY.match(line) or not _KEY.search(line):
                raise InputError(
                    f"{path}:{number}: expected an identity and then a public key, as in "
                    'dana@example.com namespaces="memaccept-buyer" ssh-ed25519 AAAA…'
                )
        return cls(
            path, text, RevokedKeys.read(revoked, bundle) if revoked else None, None if at is None else _time(at)
        )

    @property
    def terms(self) -> tuple[str, ...]:
        """What a reader has to know of how the keys were checked."""
        dated = f"Keys and certificates were checked as of {self.at:%Y-%m-%d %H:%M:%S} UTC." if self.at else ""
        revoked = f"Keys were checked against the revocations in {self.revoked.path.name}." if self.revoked else ""
        return tuple(filter(None, (dated, revoked)))


def allowed_line(identity: str, namespace: str, public_key: str) -> str:
    """The line of an allowed-signers file that gives this key to this identity, in one role."""
    if " " in identity or identity.startswith("#"):
        identity = f'"{identity}"'
    return f'{identity} namespaces="{namespace}" {public_key}'


def _content(path: Path, bundle: Path) -> bytes:
    if any(where.is_relative_to(bundle.resolve()) for where in (path.resolve(), path.parent.resolve())):
        raise InputError(f"{path} is inside the bundle, which can't vouch for itself: use a list of your own.")
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > _MAX_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {_MAX_BYTES // 2**20} MiB.")
    return content


def _text(path: Path, content: bytes) -> str:
    try:
        return b"".join(line + b"\n" for line in content.splitlines()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: save the file as UTF-8 text.") from None


def _entries(text: str) -> dict[int, str]:
    """The lines that are neither empty nor comments, by number."""
    return {n: line.strip() for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#")}


def _time(typed: str) -> datetime:
    try:
        moment = datetime.fromisoformat(typed.strip())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if moment.timestamp() > 0:
            return moment
    except (ValueError, OverflowError):
        pass
    raise InputError(f"--at {typed}: expected a date since 1970, as 2026-03-01 or 2026-03-01T14:30:00Z.")
