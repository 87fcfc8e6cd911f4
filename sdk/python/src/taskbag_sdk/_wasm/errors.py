"""An exception as the text with which its task fails."""

import traceback

from .._report import valid_text

# The host keeps the first 16 KiB of an error, while a traceback says the most at its end.
_MAX_ERROR_BYTES = 15_000
_OWN_PACKAGES = ("taskbag_sdk", "taskbag_runner")


class DescribedError(Exception):
    """Fails a task with what `describe` gave in an earlier task."""


def describe(error: BaseException) -> str:
    """The traceback, from the first frame of the author's code."""
    if isinstance(error, DescribedError):
        return str(error)
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] in _OWN_PACKAGES:
        frames = frames.tb_next
    text = valid_text("".join(traceback.format_exception(type(error), error, frames))).rstrip().encode()
    if len(text) > _MAX_ERROR_BYTES:
        text = text[: _MAX_ERROR_BYTES // 2] + b"\n...\n" + text[-_MAX_ERROR_BYTES // 2 :]
    return text.decode(errors="ignore")
