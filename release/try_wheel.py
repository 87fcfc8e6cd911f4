"""Installs a wheel as a new user would, outside the checkout and with no Rust, and runs the demo and the client."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

CLIENT = """
import taskbag
with taskbag.local() as client:
    assert list(client.map("simulator", [1, 2])) == [1, 2]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=lambda name: Path(name).resolve())
    wheel = parser.parse_args().wheel
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        scripts = home / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TASKBAG_", "PYTHON"))}
        own = {"PATH": os.defpath, "TASKBAG_STORE": str(home / "store"), "TASKBAG_CACHE": str(home / "cache")}

        def run(program: str, *arguments: str | Path) -> None:
            subprocess.run([scripts / program, *arguments], cwd=home, env=inherited | own, check=True)

        started = time.perf_counter()
        venv.create(scripts.parent, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", wheel)
        run("taskbag", "demo")
        print(f"\nInstalled, and finished the demo, in {time.perf_counter() - started:.1f} s.")
        run("python", "-c", CLIENT)


if __name__ == "__main__":
    main()
