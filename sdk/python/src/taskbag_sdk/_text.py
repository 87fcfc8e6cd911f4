"""Text files cut at line ends, so that many tasks can read one."""

import codecs
import io
import os
import re
from dataclasses import dataclass
from typing import BinaryIO, Self

from ._files import Input

_SPLIT_BYTES = 4 << 20
# It is even, as UTF-16 needs.
_SCAN_BYTES = 64 << 10
_MAX_LINE_BYTES = 64 << 20
_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Split:
    """Whole lines of an input file. It is a small handle, and may travel in a step.

    The file is UTF-8, or UTF-16 with a byte-order mark. Lines end with LF, CRLF or CR, and hold up to 64 MiB.
    """

    file: Input
    encoding: str
    start: int
    end: int

    @classmethod
    def cut(cls, file: Input, split_bytes: int = _SPLIT_BYTES) -> list[Self]:
        """Cuts a file into parts of about `split_bytes`, reading only around the cuts. An empty file has none."""
        stream = file.open()
        head, size = stream.read(len(codecs.BOM_UTF8)), stream.seek(0, os.SEEK_END)
        mark = next((mark for mark in _ENCODINGS if head.startswith(mark)), b"")
        encoding = _ENCODINGS.get(mark, "utf-8")
        # The parts are made equal, since a small last one would be a poor task, and even, as UTF-16 needs.
        part_bytes = size // max(round(size / max(split_bytes, 1)), 1)
        part_bytes += part_bytes % 2

        splits, start = [], len(mark)
        while start < size:
            end = _end_of_line(stream, encoding, start + part_bytes, file.name) or size
            splits.append(cls(file, encoding, start, end))
            start = end
        return splits

    def read(self) -> str:
        """The text, with every line end turned into LF."""
        stream = self.file.open()
        stream.seek(self.start)
        content = stream.read(self.end - self.start)
        try:
            return self._decoder("strict").decode(content, final=True)
        except UnicodeDecodeError as error:
            index = self._decoder("strict").decode(content[: error.start], final=True).count("\n")
            raise ValueError(f"{self.place(index)}: this is not {self.encoding} text: save the file as UTF-8") from None

    def lines(self) -> list[str]:
        """The lines, without their ends."""
        return self.read().removesuffix("\n").split("\n")

    def place(self, index: int) -> str:
        """Names the line at `index`, as in `visits.csv, line 7`. It reads all that is before, so keep it for errors."""
        stream, decoder, number = self.file.open(), self._decoder("replace"), index + 1
        while block := stream.read(min(self.start - stream.tell(), _SPLIT_BYTES)):
            number += decoder.decode(block, final=stream.tell() == self.start).count("\n")
        return f"{self.file.name}, line {number}"

    def _decoder(self, errors: str) -> io.IncrementalNewlineDecoder:
        return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(errors), translate=True)


def _end_of_line(stream: BinaryIO, encoding: str, earliest: int, name: str) -> int | None:
    """The offset just past the first line end at or after `earliest`, if there is one."""
    line_feed, carriage_return = "\n".encode(encoding), "\r".encode(encoding)
    width = len(line_feed)
    stream.seek(earliest)
    for start in range(earliest, earliest + _MAX_LINE_BYTES, _SCAN_BYTES):
        if not (block := stream.read(_SCAN_BYTES)):
            return None
        for found in re.finditer(line_feed + b"|" + carriage_return, block):
            if found.start() % width == 0:
                end = stream.seek(start + found.end())
                return end + width if found[0] == carriage_return and stream.read(width) == line_feed else end
    raise ValueError(f"{name}: the line at byte {earliest} is over {_MAX_LINE_BYTES >> 20} MiB: is this a text file?")
