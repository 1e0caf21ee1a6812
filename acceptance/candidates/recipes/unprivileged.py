"""Running a server that refuses to run as root, as PostgreSQL does.

Root runs it as `nobody`, who often can't enter root's home folder, where the cache lies. The permissions of the
user's own folders are never changed: `nobody` gets a copy.
"""

import os
import stat
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from memaccept.candidates.recipes.recipe import Site

_NOBODY = 65534
_AS_NOBODY = (
    f"import os, sys; os.setgroups([]); os.setgid({_NOBODY}); os.setuid({_NOBODY}); os.execv(sys.argv[1], sys.argv[1:])"
)
_OPEN_TO_ALL = Path("/tmp")
_ONLY_FOR_DEVELOPERS = ("include", "doc", "man")


@dataclass(frozen=True)
class Account:
    """Whom a server runs as, and what that user can reach."""

    launcher: tuple[str, ...]
    """The words that go before a command."""
    programs: Path
    folder: Path
    """For the server's data. Only this user and root can enter it."""


def passable_scratch(site: Site) -> Path:
    """A scratch folder through which the server's user can reach a folder of its own."""
    if os.geteuid() != 0:
        return site.scratch()
    temporary = Path(tempfile.gettempdir()).resolve()
    folder = site.scratch(temporary if _anyone_can_enter(temporary) else _OPEN_TO_ALL)
    folder.chmod(0o711)
    return folder


def account(site: Site, server: str, programs: Path) -> Account:
    """`programs` is a conda environment."""
    folder = site.data_of(server)
    if os.geteuid() != 0:
        return Account((), programs, folder)
    os.chown(folder, _NOBODY, _NOBODY)
    if not _anyone_can_enter(programs):
        copy = site.scratch(_OPEN_TO_ALL)  # Its path is shorter than that of any download, which TMPDIR's may not be.
        _relocate(programs, copy)
        programs = copy
    return Account((sys.executable, "-I", "-S", "-c", _AS_NOBODY), programs, folder)


def _anyone_can_enter(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents))


def _relocate(environment: Path, copy: Path) -> None:
    """Copy a conda environment, whose programs and libraries have its path written into them.

    The new path is padded with slashes to the length of the old, so that nothing moves inside a binary.
    """
    old = os.fsencode(environment)
    new = os.fsencode(copy).ljust(len(old), b"/")
    for parent, folders, files in os.walk(environment):
        folders[:] = [name for name in folders if name not in _ONLY_FOR_DEVELOPERS]
        there = copy / Path(parent).relative_to(environment)
        there.mkdir(exist_ok=True)
        there.chmod(0o755)
        for name in (*folders, *files):
            original = Path(parent, name)
            if original.is_symlink():
                (there / name).symlink_to(original.readlink())
            elif original.is_file():
                (there / name).write_bytes(original.read_bytes().replace(old, new))
                (there / name).chmod(0o755)
