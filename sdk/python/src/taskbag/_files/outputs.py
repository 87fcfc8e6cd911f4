"""Saving a job's outputs, whole or not at all, and never over the wrong file."""

import filecmp
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32" and sys.platform != "wasi":
    import fcntl
if sys.platform == "linux":
    import ctypes

# The command line uses the same names and locks, so each cleans up after the other.
_HIDDEN_NAME = re.compile(r"\.taskbag-[0-9A-Za-z]{16}\.partial")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raises unless the outputs can be written, and overwrite neither an input nor each other."""
    protected = {_file_id(path): path for path in inputs}
    planned: dict[object, Path] = {}
    for path in outputs:
        _check_writable(path)
        file_id = _file_id(path)
        if file_id in protected:
            raise ValueError(f"the output {path} would replace the input {protected[file_id]}: give it another name")
        if file_id in planned:
            raise ValueError(f"the outputs {planned[file_id]} and {path} are the same file: rename one")
        planned[file_id] = path


@contextmanager
def staged(path: Path, *, may_replace: bool, is_one_of_many: bool = False) -> Iterator[BinaryIO]:
    """A hidden file that becomes `path` on success. Without `may_replace`, a file there must have the same bytes.

    With `is_one_of_many`, the caller cleans the folder once, and calls `sync_all` before the files appear.
    """
    _check_writable(path)
    target = path.resolve()
    if not is_one_of_many:
        delete_abandoned_files(target.parent)
    hidden, file = _create_locked(target.parent)
    try:
        with file:
            if target.exists():
                shutil.copymode(target, hidden)
            yield file
            file.flush()
            if not is_one_of_many:
                os.fsync(file.fileno())
            if not may_replace and os.path.lexists(path) and not _has_same_bytes(target, hidden):
                raise FileExistsError(f"{path} is another file of that name: move it, or choose a path with `save`")
            if sys.platform == "win32":
                file.close()  # Windows does not rename an open file.
            hidden.replace(target)
    finally:
        hidden.unlink(missing_ok=True)


def sync_all(files: list[BinaryIO]) -> None:
    """Waits until the files are on the disk. Linux does that for a whole file system in about the time of one file."""
    for file in files:
        file.flush()
    if sys.platform == "linux":
        for descriptor in {os.fstat(file.fileno()).st_dev: file.fileno() for file in files}.values():
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    else:
        for file in files:
            os.fsync(file.fileno())


def _has_same_bytes(one: Path, other: Path) -> bool:
    return one.is_file() and filecmp.cmp(one, other, shallow=False)


def _file_id(path: Path) -> object:
    """Equal for all spellings of a path, and for all links to a file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _check_writable(path: Path) -> None:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: make the folder {folder} first")
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, so name a file")
    # A rename needs no permission on the file that it replaces, so the system would not refuse.
    if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise PermissionError(f"cannot write {path}: it is read-only, so choose another name or make it writable")


def _create_locked(folder: Path) -> tuple[Path, BinaryIO]:
    while True:
        hidden = folder / f".taskbag-{secrets.token_hex(8)}.partial"
        file = hidden.open("xb")
        if sys.platform != "win32":
            # Where the file system has no locks, nobody else gets one either, and so nobody deletes the file.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
        if hidden.exists():
            return hidden, file
        file.close()  # Another writer took it for abandoned before it was locked.


def delete_abandoned_files(folder: Path) -> None:
    """Deletes the hidden files of killed writers. A live writer holds a lock, or on Windows an open handle."""
    for path in folder.glob(".taskbag-*.partial"):
        if not _HIDDEN_NAME.fullmatch(path.name) or not path.is_file():
            continue
        with suppress(OSError):
            if sys.platform == "win32":
                path.unlink()
            else:
                with path.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()
