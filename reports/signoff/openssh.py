"""Signing and checking with ssh-keygen. The kit has no cryptography of its own."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from memaccept.contract import InputError

_SECONDS = 60
_MAX_ALLOWED_BYTES = 8 * 1024 * 1024
_KEY = re.compile(r"(?:sk-)?(?:ssh|ecdsa)-\S+\s+AAAA")
_ARMOUR = re.compile(rb"-----BEGIN SSH SIGNATURE-----\r?\n([A-Za-z0-9+/=]+\r?\n)+-----END SSH SIGNATURE-----\r?\n")


class Refused(Exception):
    """ssh-keygen didn't accept a signature, for the reason given."""


@dataclass(frozen=True)
class AllowedSigners:
    """The auditor's own list of who holds which key."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path, bundle: Path) -> "AllowedSigners":
        if any(where.is_relative_to(bundle.resolve()) for where in (path.resolve(), path.parent.resolve())):
            raise InputError(f"{path} is inside the bundle, which can't vouch for itself: use a list of your own.")
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(_MAX_ALLOWED_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"{path}: save the file as UTF-8 text.") from None
        if len(text) > _MAX_ALLOWED_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {_MAX_ALLOWED_BYTES // 2**20} MiB.")
        lines = {n: line.strip() for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#")}
        for number, line in lines.items():
            if _KEY.match(line) or not _KEY.search(line):
                raise InputError(
                    f"{path}:{number}: expected an identity and then a public key, as in "
                    'dana@example.com namespaces="memaccept-buyer" ssh-ed25519 AAAA…'
                )
        if not lines:
            raise InputError(f"{path} lists no signer.")
        return cls(path, text)


def _program() -> str:
    if not (found := shutil.which("ssh-keygen")):
        raise InputError("Signatures need ssh-keygen, from OpenSSH 8.2 or later, and it is not on PATH.")
    return found


def sign(message: bytes, key: Path, namespace: str) -> bytes:
    """ssh-keygen keeps the terminal, to ask for a passphrase, a PIN or a touch."""
    if not key.is_file():
        raise InputError(f"--key: {key} is not a file.")
    with tempfile.TemporaryDirectory(prefix="memaccept-") as scratch:
        file = Path(scratch, "statement")
        file.write_bytes(message)
        command = [_program(), "-q", "-Y", "sign", "-f", str(key.absolute()), "-n", namespace, str(file)]
        if subprocess.run(command, check=False).returncode:
            raise InputError(
                f"ssh-keygen could not sign with {key}, so nothing was written. "
                "--key takes a private key, or the .pub file of a key in ssh-agent."
            )
        return file.with_suffix(".sig").read_bytes()


def signing_key(message: bytes, signature: bytes, namespace: str) -> str:
    """The fingerprint of whichever key made this signature. It says nothing about whose key that is."""
    if not _ARMOUR.fullmatch(signature):  # ssh-keygen ignores whatever follows a signature.
        raise Refused("its .sig file was changed: it holds something other than one SSH signature")
    done = _check(["check-novalidate", "-n", namespace], signature, message)
    fingerprint = re.search(r" key (SHA256:\S+)\s*\Z", done.stdout)
    if done.returncode or not fingerprint:
        if "namespace does not match" in done.stderr:
            raise Refused(f"it was signed for another role or purpose than {namespace}")
        raise Refused(f"the statement or its signature was changed (ssh-keygen: {_said(done.stderr)})")
    return fingerprint[1]


def expect_allowed(message: bytes, signature: bytes, namespace: str, identity: str, allowed: AllowedSigners) -> None:
    done = _check(["verify", "-f", "allowed", "-I", identity, "-n", namespace], signature, message, allowed)
    if done.returncode == 0:
        return
    if "not permitted for use in signature namespace" in done.stderr:
        raise Refused(f"{allowed.path.name} doesn't allow that key in this role (namespace {namespace})")
    if done.stderr.strip():
        raise Refused(_said(re.sub("(?m)^allowed:", lambda _: f"{allowed.path.name}:", done.stderr)))
    owners = _check(["find-principals", "-f", "allowed"], signature, b"", allowed)
    if owners.returncode == 0:
        raise Refused(f"{allowed.path.name} lists that key for {', '.join(owners.stdout.splitlines())} only")
    raise Refused(f"its key is not listed in {allowed.path.name}")


def _check(
    arguments: list[str], signature: bytes, message: bytes, allowed: AllowedSigners | None = None
) -> subprocess.CompletedProcess[str]:
    """On copies, so that no name from a bundle is an argument and every check sees the same bytes."""
    with tempfile.TemporaryDirectory(prefix="memaccept-") as scratch:
        Path(scratch, "signature").write_bytes(signature)
        Path(scratch, "allowed").write_bytes(allowed.text.encode() if allowed else b"")
        command = [_program(), "-Y", *arguments, "-s", "signature"]
        try:
            done = subprocess.run(command, cwd=scratch, input=message, capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"ssh-keygen gave no answer in {_SECONDS} seconds.") from None
    out, err = (stream.decode("utf-8", "replace") for stream in (done.stdout, done.stderr))
    if "usage: ssh-keygen" in err:
        raise InputError("This ssh-keygen is too old: signatures need OpenSSH 8.2 or later.")
    return subprocess.CompletedProcess(command, done.returncode, out, err)


def _said(stderr: str) -> str:
    return next(iter(stderr.strip().splitlines()), "no reason given")
