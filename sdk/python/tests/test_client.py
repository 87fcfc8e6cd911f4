"""The client against a real server. `TASKBAG_BIN` names the program, which is otherwise the debug build."""

import json
import os
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from support import COPIER, REPOSITORY, TARGET, TASKBAG

from taskbag import Client, JobFailed, Refused, Step, TaskbagError, TaskFailed, Unreachable

DISTRICTS, LAKES = REPOSITORY / "samples/districts.gml", REPOSITORY / "samples/lakes.gml"


class ClientTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {
            "TASKBAG_STORE": str(self.folder / "store"),
            "TASKBAG_CACHE": str(TARGET / "tmp/cache"),
            "TASKBAG_LOG": "warn",
            "XDG_DATA_HOME": str(self.folder),
        }
        self.url = "http://127.0.0.1:0"
        self.serve()
        self.client = Client(self.link)

    def serve(self) -> None:
        options = [
            "--listen",
            self.url.removeprefix("http://"),
            "--workers",
            "1",
            "--lease",
            "1",
            "--max-upload",
            "1MB",
        ]
        server = subprocess.Popen([TASKBAG, "serve", "--json", *options], env=self.environment, stdout=subprocess.PIPE)
        self.server = self.enterContext(server)
        self.addCleanup(server.kill)
        assert server.stdout
        announced = json.loads(server.stdout.readline())
        self.url, self.link = announced["url"], announced["link"]

    def kill_server(self) -> None:
        self.server.kill()
        self.server.wait()

    def command(self, *words: str | Path) -> bytes:
        return subprocess.run([TASKBAG, *words], env=self.environment, check=True, capture_output=True).stdout

    def test_a_prediction_has_a_range_for_each_number_of_slots(self) -> None:
        forecast = self.client.predict(Step("simulator", tasks=50), workers=[1, 4], deadline_seconds=3600)
        self.assertEqual(([it["workers"] for it in forecast["predictions"]], forecast["deadline_workers"]), ([1, 4], 1))
        self.assertTrue(all(it["low_seconds"] < it["seconds"] < it["high_seconds"] for it in forecast["predictions"]))

    def test_a_job_shows_its_tasks_and_logs_and_compares_code(self) -> None:
        job = self.client.open_bag("simulator")
        job.add([{"name": name} for name in "abc"], id_field="name")
        job.close()
        job.wait()
        with mock.patch("taskbag._job._MAX_TASKS_PER_REQUEST", 2):
            self.assertEqual([task["input"] for task in job.tasks("done")], [{"name": name} for name in "abc"])
        self.assertEqual([task["item"] for task in job.tasks(item="b")], ["b"])
        self.assertEqual((list(job.tasks("failed")), job.logs("b")), ([], []))
        self.assertRaisesRegex(Refused, "no task or item", job.logs, "z")
        self.assertEqual(job.compare("simulator", sample=2)["same"], 2)

        # This plugin takes no items, so each attempt logs its failure.
        failing = self.client.open_bag("inspect", file=DISTRICTS)
        failing.add([1])
        failing.close()
        failing.wait()
        self.assertIn("takes no items", failing.logs()[0]["text"])

    def test_folders_go_up_and_come_down(self) -> None:
        self.assertEqual(self.client.push_plugin(COPIER), "copier@1")
        source, out, elsewhere = (self.folder / name for name in ("in", "out", "elsewhere"))
        files = {"a.txt": b"one", 'é "100%"\n/' + "b" * 120: bytes(3000), "empty": b""}
        files |= {f"many/{number}": bytes([number]) for number in range(150)}
        for name, content in files.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)
        job = self.client.job(self.client.run("copier", source=source, out=out)["job"])
        for folder in (out, *job.download(elsewhere)):
            found = {str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*") if it.is_file()}
            self.assertEqual(found, files)

        (elsewhere / "out/a.txt").write_text("mine")
        self.assertRaises(FileExistsError, job.download, elsewhere)
        (out / "a.txt").unlink()
        (out / "a.txt").symlink_to(elsewhere / "out/a.txt")
        self.assertRaisesRegex(TaskbagError, "would lead out", job.save_folder, "out", out)
        self.assertEqual((elsewhere / "out/a.txt").read_text(), "mine")
        self.assertRaisesRegex(ValueError, "inside", self.client.run, "copier", source=source, out=source / "out")

        for name in ("one.shp", "one.prj"):
            (self.folder / name).write_text("old")
        self.client.run("copier", source=source / "a.txt", last=self.folder / "one.shp")
        self.assertEqual([it.name for it in self.folder.glob("one.*")], ["one.shp"])

    def test_run_gives_the_same_files_as_the_command_line(self) -> None:
        ours, theirs, again = (Path(tempfile.mkdtemp(dir=self.folder)) for _ in range(3))
        status = self.client.run("overlay", base=DISTRICTS, overlay=str(LAKES), out=ours / "é 1.gml", add_area=True)
        self.command(
            "run", "overlay", "--base", DISTRICTS, "--overlay", LAKES, "--out", theirs / "é 1.gml", "--add-area"
        )
        self.client.job(status["job"]).download(again)

        def contents(folder: Path) -> dict[str, bytes]:
            return {file.name: file.read_bytes() for file in folder.iterdir()}

        self.assertEqual(sorted(contents(ours)), ["é 1.gml", "é 1.xsd"])
        self.assertEqual(contents(ours), contents(theirs))
        self.assertEqual(contents(again), contents(theirs))
        self.assertEqual(self.command("data", "list", "--json"), b"")

    def test_map_keeps_order_and_repeats(self) -> None:
        items = [*range(200), 7, 7, None, "text\n", {"nested": [1.5]}]
        self.assertEqual(list(self.client.map("simulator", items, think_ms=5)), items)
        self.assertEqual(list(self.client.map("simulator", [])), [])
        self.assertEqual(self.command("status", "--json"), b"")

    def test_map_keeps_and_names_its_job_when_an_item_fails(self) -> None:
        with self.assertRaisesRegex(TaskFailed, "item 0 failed: .*out of time") as caught:
            list(self.client.map("simulator", ["a", "b"], {"timeout_seconds": 0.01, "attempts": 1}, think_ms=10**9))
        job = json.loads(self.command("status", "--json"))["job"]
        self.assertIn(job, str(caught.exception))
        self.assertEqual(len(list(self.client.job(caught.exception.job).results())), 2)

    def test_following_outlasts_a_restart(self) -> None:
        bag = self.client.open_bag("simulator")
        self.assertEqual(bag.add([{"n": 1}], id_field="n"), 1)
        rows = bag.results()
        self.assertEqual(next(rows)["id"], 1)
        self.kill_server()
        self.serve()
        self.assertEqual(bag.add([{"n": 1}, {"n": 2}], id_field="n"), 1)
        bag.close()
        self.assertEqual(list(rows), [{"id": 2, "result": {"n": 2}, "error": None}])

    def test_a_failed_job_leaves_the_old_output(self) -> None:
        broken, out = self.folder / "broken.gml", self.folder / "out.gml"
        broken.write_bytes(LAKES.read_bytes()[:900])
        out.write_text("from before")
        with self.assertRaisesRegex(JobFailed, "broken.gml"):
            self.client.run("overlay", base=self.client.upload("stored", DISTRICTS), overlay=broken, out=out)
        self.assertEqual(out.read_text(), "from before")

    def test_each_row_comes_once_across_restarts(self) -> None:
        bag = self.client.open_bag("simulator", think_ms=400)
        for first in range(0, 120, 10):
            bag.add([{"n": n} for n in range(first, first + 10)], id_field="n")
        bag.close()
        ids = []
        for row in bag.results():
            ids.append(row["id"])
            if len(ids) in (5, 60):
                self.kill_server()
                self.serve()
        self.assertEqual(sorted(ids), list(range(120)))

    def test_rows_that_are_not_acknowledged_come_again(self) -> None:
        bag = self.client.open_bag("simulator")
        bag.add(range(5))
        bag.close()
        bag.wait()
        self.assertEqual([row["result"] for row in bag.take(2, lease_seconds=1)], [0, 1])
        results = []
        while rows := bag.take(2):
            results += [row["result"] for row in rows]
            bag.acknowledge(rows)
        self.assertEqual(sorted(results), list(range(5)))

    def test_outputs_replace_no_input_and_no_file_that_nobody_named(self) -> None:
        base, schema = self.folder / "in.gml", self.folder / "in.xsd"
        base.write_bytes(DISTRICTS.read_bytes())
        schema.write_bytes(DISTRICTS.with_suffix(".xsd").read_bytes())
        (self.folder / "link.gml").symlink_to("in.gml")
        for out in ["in.gml", "in.xml", "link.gml"]:
            with self.assertRaisesRegex(ValueError, "would replace the input"):
                self.client.run("overlay", base=base, overlay=LAKES, out=self.folder / out)
        (self.folder / "kept.gml").touch(0o444)
        with self.assertRaisesRegex(PermissionError, "read-only"):
            self.client.run("overlay", base=base, overlay=LAKES, out=self.folder / "kept.gml")
        self.assertEqual(self.command("status", "--json"), b"")

        job = self.client.submit("overlay", base=base, overlay=LAKES, out="in.xml")
        with self.assertRaisesRegex(FileExistsError, "in.xsd"):
            job.download(self.folder)
        self.assertEqual(schema.read_bytes(), DISTRICTS.with_suffix(".xsd").read_bytes())
        self.assertFalse((self.folder / "in.xml").exists())

        abandoned = self.folder / ".taskbag-0123456789abcdef.partial"
        abandoned.write_text("half")
        job.save("in.xml", self.folder / "out.gml")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_file_that_changes_during_its_upload_is_refused(self) -> None:
        main, slow = self.folder / "main.gml", self.folder / "main.xsd"
        main.write_text("first version")
        os.mkfifo(slow)

        def change_main_while_the_companion_is_read() -> None:
            with slow.open("wb") as pipe:
                pipe.write(bytes(200_000))  # More than a pipe holds, so the upload is under way when this returns.
                main.write_text("second")

        with ThreadPoolExecutor() as pool, self.assertRaisesRegex(TaskbagError, "main.gml changed"):
            pool.submit(change_main_while_the_companion_is_read)
            self.client.upload("changing", main, slow)
        self.assertEqual(self.command("data", "list", "--json"), b"")

    def test_a_named_job_is_paused_and_redone_and_plugins_are_chosen_and_removed(self) -> None:
        bag = self.client.open_bag("simulator", {"name": "sweep"})
        self.assertEqual([self.client.job(it).id for it in ("sweep", "last", bag.id[:8])], [bag.id] * 3)
        self.assertTrue(bag.pause()["paused"])
        self.assertFalse(bag.resume()["paused"])
        bag.add([1, 2])
        bag.close()
        bag.wait()
        with self.assertRaisesRegex(Refused, "no failed task"):
            bag.retry(keep_results=True, timeout_seconds=5, memory_bytes=1 << 30, written_bytes=1, attempts=1)

        digest = json.loads(self.command("status", "sweep", "--json"))["code"][0]["digests"]["simulator@1"]
        wasm = next((self.folder / "store").rglob(f"*{digest}*")).read_bytes()
        # An empty custom section makes another version.
        (self.folder / "next.wasm").write_bytes(wasm + b"\0\x02\x01x")
        self.command("plugin", "push", str(self.folder / "next.wasm"))
        bag.swap("simulator@2")
        bag.redo("simulator@1")
        self.assertEqual(bag.wait()["tasks"], {"total": 2, "done": 2, "failed": 0})
        self.assertEqual(json.loads(self.command("status", "sweep", "--json"))["code"][0]["plugin"], "simulator@2")

        self.client.use_plugin("simulator@1")
        self.assertEqual(self.client.roll_back("simulator"), "simulator@2")
        self.client.remove_plugin("simulator")
        self.assertEqual(self.client.submit("simulator").status()["plugin"], "simulator@1")

    def test_errors_say_what_is_wrong(self) -> None:
        with self.assertRaisesRegex(Refused, "no option --think-seconds"):
            self.client.submit("simulator", think_seconds=1)
        with self.assertRaisesRegex(Refused, "token"):
            Client(self.url, "wrong").submit("simulator")
        with self.assertRaisesRegex(FileNotFoundError, "absent.gml"):
            self.client.upload("absent", self.folder / "absent.gml")
        (self.folder / "large").write_bytes(bytes(20_000_000))
        with self.assertRaisesRegex(Refused, "at most"):
            self.client.upload("large", self.folder / "large")
        job = self.client.open_bag("simulator")
        self.kill_server()
        with self.assertRaises(Unreachable):
            Client(self.link, patience_seconds=0).job(job.id).wait()
