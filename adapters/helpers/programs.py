"""For adapters that start a product's own program. Nothing here ever installs or downloads it."""

import os
import shlex
import shutil

from memaccept.contract import InputError


def installed(command: str, install: str) -> list[str]:
    """The option `command` as words, the first of them an absolute path. `install` says how to get the program."""
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        raise InputError("Adapter option `command`: expected a program and its arguments, as in a shell.") from None
    if not (found := shutil.which(os.path.expanduser(program))):
        raise InputError(f"No program `{program}`. Install it with `{install}`, or set the adapter option `command`.")
    return [os.path.abspath(found), *arguments]
