"""Signing and checking with ssh-keygen. The kit has no cryptography of its own."""

import re
import shutil
import subprocess
import tempfile
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

from memaccept.contract import InputError
from memaccept.reports.signoff.trust import AllowedSigners

_SECONDS = 60
_PREAMBLE_AND_VERSION_BYTES = 10
_ARMOUR = re.compile(rb"-----BEGIN SSH SIGNATURE-----\r?\n([A-Za-z0-9+/=]+\r?\n)+-----END SSH SIGNATURE-----\r?\n")


class Refused(Exception):
    """ssh-keygen didn't accept a signature, for the reason given."""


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
    done = _run(["-Y", "check-novalidate", "-n", namespace, "-s", "signature"], {"signature": signature}, message)
    fingerprint = re.search(r" key (SHA256:\S+)\s*\Z", done.stdout)
    if done.returncode or not fingerprint:
        if "namespace does not match" in done.stderr:
            raise Refused(f"it was signed for another role or purpose than {namespace}")
        raise Refused(f"the statement or its signature was changed (ssh-keygen: {_said(done.stderr)})")
    return fingerprint[1]


def public_key(signature: bytes) -> str:
    """The key inside a signature that `signing_key` has accepted, as a .pub file gives it."""
    blob = b64decode(b"".join(signature.splitlines()[1:-1]))
    key = _first_string(blob[_PREAMBLE_AND_VERSION_BYTES:])
    return f"{_first_string(key).decode()} {b64encode(key).decode()}"


def _first_string(wire: bytes) -> bytes:
    """In SSH's wire format, a string is its length in four bytes and then its content."""
    return wire[4 : 4 + int.from_bytes(wire[:4])]


def expect_allowed(message: bytes, signature: bytes, namespace: str, identity: str, allowed: AllowedSigners) -> None:
    files, name = {"signature": signature, "allowed": allowed.text.encode()}, allowed.path.name
    listed = ["-f", "allowed", "-s", "signature"]
    if allowed.at:
        listed.append(f"-Overify-time={_timestamp(allowed.at)}")
    verify = ["-Y", "verify", *listed, "-I", identity, "-n", namespace]
    done = _run(verify, files, message)
    if done.returncode == 0:
        revoked = allowed.revoked
        # A second call, as ssh-keygen doesn't say when a revocation is why it refuses.
        if revoked and _run([*verify, "-r", "r"], files | {"r": revoked.content}, message).returncode:
            raise Refused(f"its key or certificate is revoked in {revoked.path.name}")
        return
    if "not permitted for use in signature namespace" in done.stderr:
        raise Refused(f"{name} doesn't allow that key in this role (namespace {namespace})")
    if done.stderr.strip():
        said = _said(re.sub("(?m)^allowed:", lambda _: f"{name}:", done.stderr))
        if "expired" in said and not allowed.at:
            said += "; --at names the date to check against"
        raise Refused(said)
    owners = _run(["-Y", "find-principals", *listed], files)
    if owners.returncode == 0:
        raise Refused(f"{name} lists that key for {', '.join(owners.stdout.splitlines())} only")
    raise Refused(f"its key is not listed in {name}")


def expect_usable(allowed: AllowedSigners) -> None:
    # With a list that it can't read, ssh-keygen refuses every signature, as if each key were revoked.
    if revoked := allowed.revoked:
        done = _run(["-Q", "-f", "r"] if revoked.is_krl else ["-k", "-f", "scratch", "r"], {"r": revoked.content})
        if done.returncode:
            raise InputError(f"{revoked.path}: ssh-keygen can't read this list of revoked keys ({_said(done.stderr)}).")
    # One that doesn't know the option may ignore it. One that does objects to this value.
    if allowed.at and not _refuses_time("never"):
        raise InputError("This ssh-keygen is too old: --at needs OpenSSH 8.7 or later.")


def _timestamp(at: datetime) -> str:
    """ssh-keygen keeps the auditor's time zone, in which it reads each `valid-before` that names none."""
    in_utc = f"{at:%Y%m%d%H%M%S}Z"
    if _refuses_time(in_utc):
        # Before OpenSSH 9.1 there is no Z, and every time is read as local standard time, even in summer.
        return f"{at - timedelta(seconds=time.timezone):%Y%m%d%H%M%S}"
    return in_utc


def _refuses_time(timestamp: str) -> bool:
    probe = ["-Y", "verify", "-f", "none", "-I", "none", "-n", "none", "-s", "none", f"-Overify-time={timestamp}"]
    return "verify-time" in _run(probe, {}).stderr


def _run(arguments: list[str], files: Mapping[str, bytes], message: bytes = b"") -> subprocess.CompletedProcess[str]:
    """On copies, so that no name from a bundle is an argument and every check sees the same bytes."""
    command = [_program(), *arguments]
    with tempfile.TemporaryDirectory(prefix="memaccept-") as scratch:
        for name, content in files.items():
            Path(scratch, name).write_bytes(content)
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
