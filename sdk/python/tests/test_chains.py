"""Jobs that wait for others, reuse, keys, notices, pipelines and schedules."""

import base64
import contextlib
import hmac
import io
import json
import queue
import random
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

from support import COPIER, FolderTest, shared_client

from taskbag import JobFailed, Refused, Step, Unreachable


class ChainsTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.client = shared_client()
        cls.copier = cls.client.push_plugin(COPIER)

    def setUp(self):
        super().setUp()
        self.source = self.write("in/a.txt", self.id()).parent

    def test_a_job_takes_the_output_of_one_that_has_not_run(self):
        gate = self.client.open_bag("simulator")
        first = self.client.submit(self.copier, {"after": [gate.id]}, source=self.source, out="first")
        second = self.client.submit(self.copier, source=first.output("out"), out="second")
        self.assertEqual([job.status()["waiting_for"] for job in (first, second)], [[gate.id], [first.id]])
        gate.close()
        second.download(self.folder)
        self.assertEqual((self.folder / "second/a.txt").read_text(), self.id())

    def test_a_bag_takes_its_items_from_a_file_or_from_another_bag(self):
        first = self.client.submit("simulator", {"items": self.write("items.jsonl", "1\n2\n")})
        second = self.client.submit("simulator", {"items_from": first.id})
        self.assertEqual(sorted(row["result"] for row in second.results()), [1, 2])

    def test_a_job_waits_for_a_time_or_a_delay(self):
        for not_before in (datetime.now(UTC) + timedelta(days=1), timedelta(days=1), "1d"):
            job = self.client.submit("simulator", {"not_before": not_before})
            (start,) = job.status()["waiting_for"]
            self.assertAlmostEqual((datetime.fromisoformat(start) - datetime.now(UTC)) / timedelta(days=1), 1, places=2)
            job.cancel()

    def test_a_key_repeats_a_request_whose_reply_was_lost(self):
        transport, lost = self.client._transport, []
        call = transport.call

        def lose_first_reply(method, resource, body=None):
            reply = call(method, resource, body)
            if method == "POST" and not lost:
                lost.append(reply["job"])
                raise Unreachable("lost")
            return reply

        def submit(out):
            return self.client.submit(self.copier, {"key": "once"}, source=self.source, out=out).id

        with mock.patch.multiple(transport, call=lose_first_reply, _patience_seconds=60):
            self.assertEqual([submit("out")], lost)
        self.assertEqual([submit("out")], lost)
        self.assertRaises(Refused, submit, "other")
        self.assertRaisesRegex(ValueError, "reuse", self.client.map, abs, [1], {"key": "once"})

    def test_a_map_runs_only_the_items_that_are_new(self):
        def run(items, scale):
            def draw(item):
                print("ran", item)
                return item * scale, random.random()

            with contextlib.redirect_stderr(io.StringIO()) as log:
                results = list(self.client.map(draw, items, {"reuse": True}))
            return results, sorted(line for line in log.getvalue().splitlines() if line.startswith("ran"))

        first, _ = run([1, 2, 2], 1)
        second, ran = run([3, 1, 2, 2], 1)
        self.assertEqual((second[1:], ran), (first, ["ran 3"]))
        self.assertEqual(run([1], 10)[1], ["ran 1"])

    def test_a_notice_is_signed_with_the_callers_secret(self):
        posts = queue.Queue()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                posts.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
                self.wfile.write(b"HTTP/1.0 204 No Content\r\n\r\n")

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        old, secret = self.client.notice_secret(), self.client.notice_secret(renew=True)
        self.assertNotEqual(old, secret)
        site = f"127.0.0.1:{server.server_port}"
        settings = {"notify": f"http://{site}/", "allow_net": [site]}
        self.assertEqual(list(self.client.map("simulator", [1], settings)), [1])

        headers, body = posts.get(timeout=600)
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
        self.assertIn(f"v1,{base64.b64encode(signature).decode()}", headers["webhook-signature"].split())
        self.assertIn('"done"', json.dumps(json.loads(body)))

    def test_a_pipeline_runs_only_what_has_changed(self):
        other = self.write("other/b.txt", "other").parent
        steps = {
            "second": Step(self.copier, source="step:first/out", out="second"),
            "first": Step(self.copier, source=self.source, out="first"),
            "apart": Step(self.copier, source=other, out="apart"),
        }

        def running(pipeline):
            return sorted(name for name, step in pipeline.steps.items() if step["runs"])

        planned = self.client.start_pipeline("copies", steps, dry_run=True)
        self.assertEqual(running(planned), ["apart", "first", "second"])
        self.assertRaisesRegex(ValueError, "dry run", planned.wait)
        self.assertEqual(self.client.start_pipeline("copies", steps).wait()["second"]["state"], "done")
        self.assertEqual(running(self.client.start_pipeline("copies", steps)), [])

        self.write("in/a.txt", "changed")
        self.assertEqual(running(self.client.start_pipeline("copies", steps)), ["first", "second"])
        pipeline = self.client.pipeline("copies")
        pipeline.job("second").download(self.folder)
        self.assertEqual((self.folder / "second/a.txt").read_text(), "changed")
        pipeline.remove()
        self.assertNotIn("copies", [it.name for it in self.client.pipelines()])

    def test_a_pipeline_raises_the_failure_of_its_first_step(self):
        steps = {
            "first": Step(self.copier, source=self.source, out="first", rename="../a"),
            "second": Step("simulator", {"after": ["first"]}),
        }
        with self.assertRaisesRegex(JobFailed, "not a path inside a folder"):
            self.client.start_pipeline("failing", steps).wait()

    def test_a_schedule_is_added_listed_and_removed(self):
        step = Step(self.copier, source=self.source, out="out")
        added = self.client.add_schedule("yearly", "30 9 1 7 *", step, zone="Asia/Tokyo")
        self.assertEqual(datetime.fromisoformat(added["next"]).astimezone(UTC).strftime("%m-%d %H:%M"), "07-01 00:30")
        self.assertEqual(self.client.schedules(), [added])
        self.client.remove_schedule(added["name"])
        self.assertEqual(self.client.schedules(), [])
