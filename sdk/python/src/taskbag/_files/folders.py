"""Uploading a folder, and saving an output folder from the archive that the server sends."""

import io
import os
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from shutil import copyfileobj
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote

from .._errors import TaskbagError
from .inputs import check_unchanged, file_version, form_part
from .outputs import delete_abandoned_files, staged, sync_all

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Files are synced to the disk in groups. A group is all open at once, and needs space beside the files that it replaces.
_MAX_GROUP_FILES = 100
_MAX_GROUP_BYTES = 64 << 20


def files_below(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file in `folder` and below it. Links are followed, and what cannot be uploaded is refused."""
    if folder.resolve() in parents:
        raise ValueError(f"{folder} is a link that forms a loop: remove it")
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from files_below(path, (*parents, folder.resolve()))
        elif path.is_file():
            yield path
        else:
            raise ValueError(f"{path} is a pipe, a device or a link to nothing, and not a file: move it away")


def folder_form(folder: Path, files: Iterable[Path], boundary: str) -> Iterator[bytes]:
    """The body of a form. It opens one file at a time, and raises before the form's end if one changes meanwhile."""
    for path in files:
        version = file_version(path)
        try:
            with path.open("rb") as file:
                yield from form_part(quote(os.fsencode(path.relative_to(folder).as_posix())), file, boundary)
        except OSError as error:
            # The transport would take an `OSError` for an outage of the server.
            raise TaskbagError(f"cannot read {path}: {error.strerror}") from error
        check_unchanged(path, version)
    yield f"--{boundary}--\r\n".encode()


def check_outside(output: Path, inputs: Iterable[Path]) -> None:
    """Raises if `output` is one of `inputs`, or is inside one."""
    target = output.resolve()
    for path in inputs:
        if target.is_relative_to(path.resolve()):
            raise ValueError(f"the output {output} is, or is inside, the input {path}: put it somewhere else")


def unpack(blocks: Iterator[bytes], folder: Path, *, may_replace: bool, protected: Iterable[Path] = ()) -> None:
    """Saves the files of a tar archive, without its top folder. Each appears whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    root, inputs, cleaned = folder.resolve(), {path.resolve() for path in protected}, set()
    group: list[BinaryIO] = []
    group_bytes = 0
    with tarfile.open(fileobj=io.BufferedReader(_BlockReader(blocks)), mode="r|") as archive, ExitStack() as staging:
        for member in archive:
            target = root / member.name.partition("/")[2]
            source = archive.extractfile(member) if member.isfile() else None
            # Others can write to the store, so a name from it must not choose a place on this machine.
            if source is None or target.resolve() != target or root not in target.parents:
                raise TaskbagError(f"cannot write {target}: a link or its name would lead out of {folder}")
            if not inputs.isdisjoint([target, *target.parents]):
                raise ValueError(f"the output {target} would replace an input, or be among them")
            if target.parent not in cleaned:
                target.parent.mkdir(parents=True, exist_ok=True)
                delete_abandoned_files(target.parent)
                cleaned.add(target.parent)
            group.append(staging.enter_context(staged(target, may_replace=may_replace, is_one_of_many=True)))
            copyfileobj(source, group[-1])
            group_bytes += member.size
            if len(group) == _MAX_GROUP_FILES or group_bytes >= _MAX_GROUP_BYTES:
                sync_all(group)
                staging.close()
                group, group_bytes = [], 0
        sync_all(group)


class _BlockReader(io.RawIOBase):
    """Blocks of bytes as a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._block = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        self._block = self._block or memoryview(next(self._blocks, b""))
        count = min(len(memoryview(buffer)), len(self._block))
        memoryview(buffer)[:count] = self._block[:count]
        self._block = self._block[count:]
        return count
