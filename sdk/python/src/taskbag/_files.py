"""Files on their way to the server."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

_BLOCK_BYTES = 1 << 20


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
    for path, file in files.items():
        name = re.sub(r'["\\\x00-\x1f]', "_", path.name)
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        yield head.encode(errors="replace")
        while block := file.read(_BLOCK_BYTES):
            yield block
        yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()
