"""A program that runs a server until its own standard input closes, which it does however the client ends.

Its arguments are a temporary folder and the server's command. It imports nothing of this package, so it starts quickly.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

LOG = "log"
# The client makes the first file if the folder should stay. It is renamed once the server has ended.
KEEP = "keep"
KEPT = "kept"


def main(folder: Path, command: list[str]) -> None:
    with (folder / LOG).open("wb") as log:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
    # The client reads the server's output, and must see its end if the server fails.
    os.close(sys.stdout.fileno())
    sys.stdin.buffer.read()
    # A store survives any kill.
    server.kill()
    server.wait()
    if (folder / KEEP).exists():
        (folder / KEEP).rename(folder / KEPT)
    else:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
