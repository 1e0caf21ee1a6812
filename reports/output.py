"""Writing a document that is made from bundles, never into one, and never over somebody else's file."""

from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

from memaccept.contract import InputError
from memaccept.judge.prose import listed
from memaccept.reports.bundle import EVIDENCE, POLICY, RESULT, SUMS, expect_empty
from memaccept.reports.stamp import is_own_output, stamped


def check_target(path: Path, suffixes: Sequence[str]) -> str:
    """The suffix, which picks the format. Raises `InputError` for a path that can't be written."""
    suffix = path.suffix.lower()
    if suffix not in suffixes or path.is_dir():
        raise InputError(f"-o {path}: expected a file name that ends in {listed(suffixes, 'or')}.")
    expect_outside_bundles(path)
    _expect_replaceable(path)
    return suffix


def _expect_replaceable(path: Path) -> None:
    """An empty file, such as `mktemp` leaves, has nothing to lose."""
    if not path.exists():
        return
    if not path.is_file() or (path.stat().st_size and not is_own_output(path.read_bytes())):
        raise InputError(
            f"{path} exists, and memaccept didn't write it or it was edited since. "
            "Name another file with -o, or move this one away."
        )


def expect_free(folder: Path) -> None:
    expect_empty(folder)
    expect_outside_bundles(folder / "README.md")


def expect_outside_bundles(path: Path) -> None:
    if bundle := next(filter(is_bundle, path.resolve().parents), None):
        raise InputError(f"{path} is inside the bundle {bundle}, which would no longer verify: choose another place.")


def is_bundle(folder: Path) -> bool:
    """One of these names alone could be anybody's file."""
    return sum((folder / name).exists() for name in (EVIDENCE, POLICY, RESULT, SUMS)) >= 2


def write(path: Path, content: str) -> None:
    """`content` is HTML for a PDF. The file is replaced whole, so a hard link to a sealed file is left as it was."""
    suffix = path.suffix.lower()
    data = stamped(pdf(content) if suffix == ".pdf" else content.encode("utf-8", "replace"), suffix)
    _expect_replaceable(path)
    target = path.resolve()
    partial = target.with_name(f".memaccept-{token_hex(4)}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None


def pdf(html: str) -> bytes:
    """Nothing is fetched, from the network or from the disk."""
    try:
        from weasyprint import HTML
        from weasyprint.urls import URLFetcher
    except ImportError:
        raise InputError('A PDF needs the extra memaccept[pdf]: in a checkout, pip install ".[pdf]"') from None
    except OSError as error:
        raise InputError(f"A PDF needs the Pango library, which WeasyPrint could not load: {error}") from None
    document: bytes = HTML(string=html, url_fetcher=URLFetcher(allowed_protocols=())).write_pdf()
    return document
