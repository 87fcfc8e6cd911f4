"""Functions from the cells of a real Jupyter kernel."""

import os

from jupyter_client.manager import KernelManager
from support import FolderTest, wait_until


class NotebookTest(FolderTest):
    def setUp(self):
        super().setUp()
        homes = dict.fromkeys(["IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "TMPDIR"], str(self.folder))
        self.kernel = KernelManager(transport="ipc", ip=str(self.folder / "kernel"))
        self.kernel.start_kernel(env=os.environ | homes)
        self.addCleanup(self.kernel.shutdown_kernel, now=True)
        self.client = self.kernel.client()
        self.client.start_channels()
        self.addCleanup(self.client.stop_channels)
        self.client.wait_for_ready(timeout=600)

    def run_cell(self, cell, on_output=lambda text: None):
        """Returns what the cell printed, and the name of any exception that it raised."""
        texts = []

        def collect(message):
            texts.append(message["content"].get("text", "") + message["content"].get("ename", ""))
            on_output(texts[-1])

        self.client.execute_interactive(cell, output_hook=collect, stop_on_error=False, timeout=600)
        return "".join(texts)

    def test_a_notebook_sends_its_latest_definitions_and_outlasts_an_interrupt(self):
        for cell in [
            "import taskbag, dataclasses, time\nclient = taskbag.local(1)\nSCALE = 2",
            "@dataclasses.dataclass\nclass Box:\n    size: int\nold = Box(1)",
            "@dataclasses.dataclass\nclass Box:\n    size: int\n    def grown(self):\n        return Box(self.size * SCALE)",
            "def work(box):\n    return None",
            "%pwd\ndef work(box):\n    return Box(6 // box.size).grown()\nSCALE = 10",
        ]:
            self.assertEqual(self.run_cell(cell), "")
        printed = self.run_cell("print(list(client.map(work, [old, Box(2)])) == [Box(60), Box(30)])")
        self.assertIn("True\n", printed)
        self.assertIn("2/2", printed)

        def interrupt_at_the_bar(text):
            if "0/1" in text:
                self.kernel.interrupt_kernel()

        self.assertIn("KeyboardInterrupt", self.run_cell("list(client.map(time.sleep, [600]))", interrupt_at_the_bar))
        printed = self.run_cell("print(*client.map(work, [Box(0)], return_exceptions=True))")
        self.assertIn("line 3, in work\n    return Box(6 // box.size).grown()\n", printed)

        # The store is kept for the failed item, which the server's supervisor notes once it has stopped the server.
        self.kernel.shutdown_kernel(now=True)
        wait_until(lambda: list(self.folder.glob("taskbag-local-*/kept")))
