"""Finding the WIT files that a plugin is built against."""

from pathlib import Path

WORLD = "taskbag:python/python-plugin"

_TASKBAG_PACKAGES = ("task", "folders", "net")


def wit_folders() -> list[Path]:
    """Each comes after those that it uses.

    Taskbag's own packages are in the nearest `wit/` above this file. A wheel and a plugin's project have that inside
    the SDK, and Taskbag's sources have it at their root.
    """
    here = Path(__file__).absolute().parent
    for folder in here.parents:
        if (folder / "wit" / _TASKBAG_PACKAGES[0]).is_dir():
            return [*(folder / "wit" / package for package in _TASKBAG_PACKAGES), here / "wit"]
    raise FileNotFoundError(f"{here.parent} has no folder wit: copy the SDK again, with all of its files")
