"""Finding and uploading a job's input files."""

import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from .._errors import TaskbagError
from .._types import Json

_BLOCK_BYTES = 1 << 20


def companion_extensions(option: Json, path: Path) -> list[str]:
    """The extensions of the files that go with `path`, by an option of a plugin's manifest."""
    exceptions = option.get("companion_exceptions", {})
    return [
        extension
        for extension in option["companions"]
        if not any(path.name.lower().endswith(f".{ending.lower()}") for ending in exceptions.get(extension, []))
    ]


def companions_beside(path: Path, extensions: Iterable[str]) -> list[Path]:
    """The files that differ from `path` in extension and case alone. `a.xsd` is also beside `a.gml.gz`."""
    wanted = {f".{extension.lower()}" for extension in extensions}
    stems = [path.stem, Path(path.stem).stem] if path.suffix.lower() == ".gz" else [path.stem]
    candidates = sorted(it for it in path.parent.iterdir() if it.suffix.lower() in wanted and it.name != path.name)
    found: dict[str, Path] = {}
    for stem in stems:
        alike = [it for it in candidates if it.stem.lower() == stem.lower() and it.is_file()]
        for companion in [it for it in alike if it.stem == stem] + alike:
            found.setdefault(companion.suffix.lower(), companion)
    return list(found.values())


def multipart(files: Mapping[Path, BinaryIO], boundary: str) -> Iterator[bytes]:
    """The body of a form. If a file changes meanwhile it raises before the form's end, so the server keeps nothing."""
    versions = {path: file_version(path) for path in files}
    for path, file in files.items():
        yield from form_part(re.sub(r'["\\\x00-\x1f]', "_", path.name), file, boundary)
    for path, version in versions.items():
        check_unchanged(path, version)
    yield f"--{boundary}--\r\n".encode()


def form_part(name: str, file: BinaryIO, boundary: str) -> Iterator[bytes]:
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    yield head.encode(errors="replace")
    while block := file.read(_BLOCK_BYTES):
        yield block
    yield b"\r\n"


def check_unchanged(path: Path, version: tuple[int, ...] | None) -> None:
    if file_version(path) != version:
        raise TaskbagError(f"{path} changed while it was being uploaded: try again when nothing is writing to it")


def file_version(path: Path) -> tuple[int, ...] | None:
    """Differs after any write to a regular file. A pipe has none."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    is_regular = stat.S_ISREG(status.st_mode)
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if is_regular else None
