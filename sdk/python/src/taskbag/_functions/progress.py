"""The progress bar of a `map`."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(total: int, is_wanted: bool | None) -> Iterator[Callable[[], object]]:
    """Gives the function that counts an item. By default there is a bar on a terminal and in a notebook."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel.")
    if is_wanted is None:
        is_wanted = is_notebook or sys.stderr.isatty()
    if not is_wanted:
        yield lambda: None
        return
    import tqdm

    bar_class = tqdm.tqdm
    # Without widgets, a notebook shows the text bar.
    if is_notebook and importlib.util.find_spec("ipywidgets"):
        bar_class = importlib.import_module("tqdm.notebook").tqdm
    with bar_class(total=total, unit="item") as bar:
        yield bar.update
