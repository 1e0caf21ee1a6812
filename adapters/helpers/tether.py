"""Runs a server so that it can't outlive the process that asked for it: `tether.py PID COMMAND...`

The MCP SDK starts a server in a session of its own, out of reach of the signal that ends a worker's
group, and a hung server never notices that its input has closed. This script leads that session and
ends all of it. It imports the standard library alone.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time


def _end_group() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def _watch(parent: int) -> None:
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    while os.getppid() == parent:
        if hang_up.poll(500):  # The parent has died, or has asked the server to finish.
            time.sleep(0.005)
    _end_group()


def main(parent: int, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # Stay for as long as a server that ignores it.
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    try:
        ending = f"exit code {subprocess.call(command)}"
    except OSError as error:
        ending = f"{command[0]}: {error.strerror}"
    print(f"({ending})", file=sys.stderr, flush=True)
    _end_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
