"""Searching the files of a candidate's data folder for texts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_CHUNK = 4 * 1024 * 1024
_ENCODINGS = ("utf-8", "utf-16-le")
_THE_KITS_OWN = "evidence.jsonl"
"""A bundle may lie inside the folder, and its evidence has every text."""


@dataclass(frozen=True)
class Search:
    """The names are relative to the folder."""

    files: dict[str, list[str]]
    """By text, those that hold a piece of it."""
    unreadable: list[str]


def search(folder: Path, pieces: Mapping[str, Sequence[str]]) -> Search:
    """`pieces` has, for each text, what to look for. No link is followed."""
    needles = {piece.encode(each): text for text in pieces for piece in pieces[text] for each in _ENCODINGS}
    found = Search({text: [] for text in pieces}, [])
    for path in _files_under(folder, folder, found.unreadable):
        try:
            texts = {needles[needle] for needle in _needles_in(path, list(needles))}
        except FileNotFoundError:
            continue
        except OSError:
            found.unreadable.append(_name(path, folder))
            continue
        for text in texts:
            found.files[text].append(_name(path, folder))
    return found


def _files_under(folder: Path, top: Path, unreadable: list[str]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except FileNotFoundError:
        return
    except OSError:
        unreadable.append(_name(folder, top))
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(Path(entry), top, unreadable)
        elif entry.is_file(follow_symlinks=False) and entry.name != _THE_KITS_OWN:
            yield Path(entry)


def _needles_in(path: Path, needles: Sequence[bytes]) -> set[bytes]:
    found: set[bytes] = set()
    window, overlap = b"", max(map(len, needles))
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        while chunk := file.read(_CHUNK):
            window = window[-overlap:] + chunk
            found.update(needle for needle in needles if needle in window)
    return found


def _name(path: Path, top: Path) -> str:
    return os.fsencode(path.relative_to(top)).decode("utf-8", "replace")
