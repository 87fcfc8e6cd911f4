"""The plugin SDK, on its in-memory host."""

import gzip
import io
import json
import operator
import random
import unittest
from dataclasses import dataclass
from typing import Literal
from unittest import mock

import taskbag_sdk as sdk
from taskbag_sdk import Blob, Input, InputFolder, Output, OutputFolder, Plugin, RetryableError, Writer, http, option
from taskbag_sdk._plugin import LoadedPlugin
from taskbag_sdk.testing import Job


class Settings(Plugin[None]):
    """Shows its options."""

    from_: str
    scale: float = option(default=0.5, minimum=0, maximum=1, help="How much.")
    mode: Literal["fast", "exact"] = "fast"
    dry_run: bool = False
    tag: list[int] = option(default=[])
    extra: Input | None = None

    def start(self, task):
        task.emit(self)


class Upper(Plugin[Input | None]):
    texts: InputFolder
    out: OutputFolder
    joined: Output = option(companions=["idx"])

    def start(self, task):
        task.fork(self.texts.files(), None)

    def step(self, step, task):
        if step is None:
            whole = Blob.concat(task.results())
            self.joined.set(whole)
            self.joined.set_companion("idx", b"index")
            sdk.attach("all.txt", "text/plain", whole)
            return
        writer = Writer()
        with io.TextIOWrapper(writer) as text:
            text.write(step.read().decode().upper())
        task.emit(blob := writer.finish())
        self.out.file(step.name).set(blob)


@dataclass
class Row:
    code: str
    count: int
    share: float | None
    done: bool = False


@dataclass
class CountWords:
    split: sdk.Split


class SdkTest(unittest.TestCase):
    def test_fields_become_options(self):
        manifest = json.loads(LoadedPlugin(Settings).manifest("settings"))
        self.assertEqual(manifest["about"], "Shows its options.")
        self.assertEqual(
            [(it["name"], it["type"], it["required"], it["multiple"]) for it in manifest["options"]],
            [
                ("from", "text", True, False),
                ("scale", "number", False, False),
                ("mode", "choice", False, False),
                ("dry-run", "flag", False, False),
                ("tag", "integer", False, True),
                ("extra", "input", False, False),
            ],
        )
        wanted = {"from_": "a", "scale": 1.0, "mode": "fast", "dry_run": False, "tag": [1, 2], "extra": None}
        self.assertEqual(Job(Settings, from_="a", scale=1, tag=[1, 2]).run().result, wanted)

    def test_wrong_options_are_named(self):
        wrong = {"--from is required": {"from_": None}, "at most 1": {"scale": 2}, "one of fast": {"mode": "x"}}
        for message, options in (wrong | {"no option `size`": {"size": 1}, "cannot be 'x'": {"tag": ["x"]}}).items():
            with self.assertRaisesRegex(ValueError, message):
                Job(Settings, **{"from_": "a"} | options).run()

    def test_folders_files_and_blobs(self):
        job = Job(Upper, out="loud", joined="all.txt").input_folder("texts", "quiet", {"b/c.txt": b"two", "a": b"one"})
        outcome = job.run()
        wanted = {"out/a": b"ONE", "out/b/c.txt": b"TWO", "joined": b"ONETWO", "joined.idx": b"index"}
        self.assertEqual((outcome.outputs, outcome.attachments, outcome.tasks), (wanted, {"all.txt": b"ONETWO"}, 4))

    def test_an_input_is_a_seekable_stream_with_companions(self):
        class Peek(Plugin[None]):
            file: Input = option(companions=["idx"])

            def start(self, task):
                stream = gzip.open(self.file.open())  # noqa: SIM115
                stream.seek(299_990)
                task.emit(
                    [stream.read().decode(), self.file.companion("idx").read().decode(), self.file.companion("x")]
                )

        job = Job(Peek).input("file", "a.gz", gzip.compress(b"0123456789" * 30_000, 0), {"idx": b"i", "x": b"x"})
        self.assertEqual(job.run().result, ["0123456789", "i", None])

    def test_a_csv_row_reads_like_its_json_twin_and_fails_alone(self):
        class Echo(Plugin[None]):
            def item(self, item, task):
                task.emit(item.parse(Row))

        items = [{"code": "007", "count": 3}, {"code": "007", "count": " 3", "share": "", "done": "No", "other": 1}]
        *rows, wrong, missing = Job(Echo).run_bag([*items, {"code": "", "count": "many"}, {"code": ""}]).rows
        self.assertEqual(rows, [{"code": "007", "count": 3, "share": None, "done": False}] * 2)
        self.assertEqual(str(wrong), "`count` is 'many', which does not fit `int`")
        self.assertIn("no field `count`", str(missing))

    def test_only_the_attempt_that_succeeds_takes_effect(self):
        class Fetch(Plugin[None]):
            def start(self, task):
                sdk.log(random.random())
                sdk.warn(f"attempt {task.attempt}")
                task.emit(http.get("https://example.org/a", {"Key": sdk.secret("key").decode()}).json())
                if task.attempt < 3:
                    raise RetryableError("busy")

        job = Job(Fetch).secret("key", b"7")
        with self.assertRaisesRegex(http.HttpError, "--allow-net example.org"):
            job.run()
        outcome = job.http(lambda request: http.Response(body=request.headers["Key"].encode())).run()
        self.assertEqual((outcome.rows, outcome.warnings), ([7], ["attempt 3"]))
        self.assertEqual(len(set(outcome.logs[::2])), 1)

    def test_a_join_goes_on_from_its_checkpoint(self):
        class Total(Plugin[int | tuple[int]]):
            def start(self, task):
                task.fork(range(5), (0,))

            def step(self, step, task):
                if isinstance(step, int):
                    return task.emit(step)
                (total,) = step
                for result in task.results():
                    total += result
                    if task.should_checkpoint():
                        return task.checkpoint((total,))
                task.emit(total)

        self.assertEqual(Job(Total).checkpoint_always().run().rows, [10])

    def test_map_reduce_brings_each_keys_values_together_in_order(self):
        class Index(Plugin[CountWords | sdk.Partition | None]):
            text: Input
            combine: bool = False

            def start(self, task):
                task.fork(map(CountWords, sdk.Split.cut(self.text, 1000)), None)

            def step(self, step, task):
                match step:
                    case CountWords(split):
                        mapper = sdk.Mapper(operator.add if self.combine else None)
                        mapper.emit(task, ((int(line) % 50, line) for line in split.lines()))
                    case None:
                        sdk.shuffle(task, lambda partition: partition)
                    case partition:
                        joined = {key: "".join(values) for key, values in partition.groups().items()}
                        assert joined == partition.reduce(operator.add)
                        for pair in joined.items():
                            task.emit(pair)

        text = "".join(f"{number}\n" for number in range(1000)).encode()
        wanted = [[key, "".join(map(str, range(key, 1000, 50)))] for key in range(50)]
        self.enterContext(mock.patch.multiple(sdk._map_reduce, _PARTITION_BYTES=2000, _MAX_VALUES_HELD=90))
        for combine in (False, True):
            outcome = Job(Index, combine=combine).input("text", "numbers.txt", text).run()
            self.assertEqual(sorted(outcome.rows), wanted)
            self.assertEqual(outcome.phases["count-words"], 4)
            self.assertGreater(outcome.phases[""], 3, "the start, the shuffle and several partitions")

    def test_splits_hold_the_same_lines_however_the_file_was_saved(self):
        class Lines(Plugin[sdk.Split]):
            text: Input
            size: int

            def start(self, task):
                for split in sdk.Split.cut(self.text, self.size):
                    task.spawn(split)

            def step(self, step, task):
                for index, line in enumerate(step.lines()):
                    task.emit([step.place(index), line])

        def read(content, size):
            return Job(Lines, size=size).input("text", "a.txt", content).run().rows

        # In UTF-16, the two characters of the second line have the bytes of a line feed between them.
        lines = ["one", "\u0a00\u0100\u0a00", "", "é" * 9, "last"]
        wanted = [[f"a.txt, line {number}", line] for number, line in enumerate(lines, 1)]
        for mark, encoding in [("", "utf-8"), *(("\ufeff", it) for it in ("utf-8", "utf-16-le", "utf-16-be"))]:
            for end, last_end in [("\n", ""), ("\r\n", "\r\n"), ("\r", "\r")]:
                for size in (*range(1, 12), 1000):
                    self.assertEqual(read((mark + end.join(lines) + last_end).encode(encoding), size), wanted)
        self.assertEqual(read(b"", 10), [])
        self.assertRaisesRegex(ValueError, "a.txt, line 3: this is not utf-8", read, b"a\r\nb\r\n\xe9\r\n", 4)
