"""The plugin itself. An item of its open bag is a batch of the user's items."""

import base64
import marshal
import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from taskbag_sdk import Input, Item, Plugin, RetryableError, Task, option
from taskbag_sdk._wasm.errors import DescribedError, describe
from taskbag_sdk._wasm.importer import code_cache

from .bundle import Bundle, Loaded

_PHASE = "item"


@dataclass
class Call:
    items: list[list[Any]]
    """Pairs of a key, which seeds `random`, and an item as `Codec.encode` gave it."""


@dataclass
class Emit:
    results: list[Any]


@dataclass
class Fail:
    error: str


Step: TypeAlias = Call | Emit | Fail


class Runner(Plugin[Step]):
    """Calls a Python function on items. `Client.map` of the Python client starts its jobs."""

    function: Input = option(help="The function, with the modules that it uses.")
    bytecode: Input | None = option(default=None, help="Without it, an item checks the function and gives this file.")
    random_seed: str = option(default="0", help="Seeds `random`, together with each item's key.")
    share_globals: bool = option(default=False, help="Load the function once for a batch, and not for each item.")

    def item(self, item: Item, task: Task[Step]) -> None:
        if self.bytecode is None:
            task.emit(base64.b64encode(self._compile()).decode())
        else:
            self.step(Call(item.value["items"]), task)

    def step(self, step: Step, task: Task[Step]) -> None:
        """Gives each item one row, in order: its result or its error."""
        match step:
            case Fail(error):
                raise DescribedError(error)
            case Emit(results):
                for result in results:
                    task.emit(result)
            case Call([[key, item]]):
                task.emit(self._call(self._load(self._open()), key, item))
            case Call(items) if task.attempt > 1:
                # The batch ran out of time. Alone, each item has the whole of the limit.
                for pair in items:
                    task.spawn(Call([pair]), phase=_PHASE)
            case Call(items):
                self._run_batch(items, task)

    def _run_batch(self, items: list[list[Any]], task: Task[Step]) -> None:
        """A task that fails has no results, so a child fails for each bad item. Later rows must then be children's."""
        children: list[Step] = []
        for outcome in self._outcomes(items):
            match outcome, children:
                case Emit(), []:
                    self.step(outcome, task)
                case Emit(results), [*_, Emit(earlier)]:
                    earlier += results
                case _:
                    children.append(outcome)
        for child in children:
            task.spawn(child, phase=_PHASE)

    def _outcomes(self, items: list[list[Any]]) -> Iterator[Step]:
        """For each item, the step that gives its row."""
        bundle, loaded = self._open(), None
        for key, item in items:
            loaded = loaded or self._load(bundle)
            try:
                outcome: Step = Emit([self._call(loaded, key, item)])
            except RetryableError:
                outcome = Call([[key, item]])
            except BaseException as error:  # noqa: BLE001 (`sys.exit` fails only its item too.)
                outcome = Fail(describe(error))
            yield outcome
            if not self.share_globals:
                loaded = None
                bundle.unload()

    def _call(self, loaded: Loaded, key: str, item: Any) -> Any:
        random.seed(int(self.random_seed) << 4 * len(key) | int(key, 16))
        return loaded.call(item)

    def _compile(self) -> bytes:
        """Fails unless the function loads. Returns the bytecode of all that this took, so that no task compiles it."""
        code_cache.is_recording = True
        bundle = Bundle(self.function.open())
        self._load(bundle)
        bundle.import_required()
        return zlib.compress(marshal.dumps(code_cache.entries), 1)

    def _open(self) -> Bundle:
        assert self.bytecode is not None
        code_cache.entries = marshal.loads(zlib.decompress(self.bytecode.read()))
        return Bundle(self.function.open())

    def _load(self, bundle: Bundle) -> Loaded:
        # What a module draws as it is imported is the same for every item.
        random.seed(int(self.random_seed))
        return bundle.load()
