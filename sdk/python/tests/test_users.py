"""The client of a user who is no admin, whose data sets, plugins and schedules have names like `alice:parcels`."""

import json
import subprocess
from unittest import mock

from support import COPIER, TASKBAG, FolderTest

import taskbag
from taskbag._functions import runner


class UsersTest(FolderTest):
    def setUp(self):
        super().setUp()
        store = self.folder / "store"
        self.admin = self.enterContext(taskbag.local(1, store=store))
        added = subprocess.check_output([TASKBAG, "user", "add", "alice", "--json", "--store", store])
        self.alice = taskbag.Client(self.admin._transport._url.geturl(), json.loads(added)["token"])

    def test_map_pushes_the_runner_once_and_leaves_no_data(self):
        self.assertEqual(list(self.alice.map(abs, [-1], progress=False)), [1])
        self.assertEqual(self.admin._transport.call("GET", "data"), [])
        with mock.patch.object(runner, "_component", side_effect=AssertionError("it is pushed again")):
            self.assertEqual(runner.ensure_pushed(self.alice._transport), f"alice:{runner.runner_name()}@1")

    def test_the_names_that_the_server_returns_work_everywhere(self):
        copier, source = self.alice.push_plugin(COPIER), self.alice.upload("texts", self.write("in/a", "one").parent)
        self.assertEqual((copier, source), ("alice:copier@1", "data:alice:texts"))
        self.alice.run(copier, source=source, out=self.folder / "out")
        self.assertEqual((self.folder / "out/a").read_text(), "one")

        step = taskbag.Step(copier, source=self.folder / "in", out="out")
        pipeline = self.alice.start_pipeline("copies", {"copy": step})
        self.assertEqual(self.alice.pipeline(pipeline.name).wait()["copy"]["state"], "done")
        pipeline.remove()
        self.alice.remove_schedule(self.alice.add_schedule("yearly", "0 0 1 1 *", step)["name"])
        self.alice.remove_plugin("alice:copier")
        self.assertEqual((self.alice.pipelines(), self.alice.schedules()), ([], []))
