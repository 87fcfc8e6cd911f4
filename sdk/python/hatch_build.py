"""Puts the `taskbag` program into the wheel, if `release/build.py` asks. Any other build has only the client."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AddProgram(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if program := os.environ.get("TASKBAG_WHEEL_PROGRAM"):
            build_data["shared_scripts"] = {program: Path(program).name}
            build_data["tag"] = f"py3-none-{os.environ['TASKBAG_WHEEL_PLATFORM']}"
            build_data["pure_python"] = False
