"""Functions from scripts, notebooks and modules, with the packages that they use."""

import importlib
import io
import zipfile

from support import FolderTest, shared_client

from taskbag import CannotSend, TaskFailed
from taskbag._functions.bundle import Bundle


class ModulesTest(FolderTest):
    def function(self, text):
        """Returns `work` of a new module."""
        name = f"work{len(list(self.folder.glob('work*')))}"
        self.write(f"{name}.py", text)
        return importlib.import_module(name).work

    def install(self, name, text, requires=()):
        self.write(f"site-packages/{name}/__init__.py", text)
        requirements = "".join(f"Requires-Dist: {it}\n" for it in requires)
        self.write(f"site-packages/{name}-1.5.dist-info/METADATA", f"Name: {name}\nVersion: 1.5\n{requirements}")
        self.write(f"site-packages/{name}-1.5.dist-info/top_level.txt", name)

    def install_native(self, name, text):
        self.install(name, text)
        self.write(f"site-packages/{name}/_fast.so", "machine code")

    def test_own_modules_and_installed_packages_are_sent(self):
        self.install_native("base", "try:\n from ._fast import TEN\nexcept ImportError:\n TEN = 10")
        self.install(
            "library",
            """
            import importlib.metadata, importlib.resources, pkgutil
            VERSION = importlib.metadata.version("library")
            def read():
                from base import TEN
                text = importlib.resources.files(__name__).joinpath("words.txt").read_text()
                return TEN, VERSION, text, pkgutil.get_data(__name__, "words.txt")
            """,
            requires=["base>=1", "absent; extra == 'more'"],
        )
        self.write("site-packages/library/words.txt", "hello")
        self.write("mine/__init__.py", "import taskbag")
        self.write("mine/shapes.py", "class Box:\n    def __init__(self, content):\n        self.content = content")
        self.write(
            "mine/tools.py",
            """
            import library
            from .shapes import Box

            def pack(divisor):
                return Box((1 / divisor, library.read()))
            """,
        )
        work = self.function("import mine.tools\ndef work(n):\n    return mine.tools.pack(n)")
        box, failure = shared_client().map(work, [2, 0], return_exceptions=True)
        self.assertIs(type(box), type(work(2)))
        self.assertEqual(box.content, (0.5, (10, "1.5", "hello", b"hello")))
        self.assertIsInstance(failure, TaskFailed)
        self.assertIn(f'File "{self.folder}/mine/tools.py", line 5, in pack\n    return Box((1 / divisor', str(failure))
        shared_client().job(failure.job).remove()

    def test_a_native_module_is_named_before_the_job_starts(self):
        self.install_native("matrix", "from . import _fast")
        self.write("helpers.py", "def plain(n):\n    return n\ndef solve(n):\n    import matrix")
        for text in ["def work(n):\n    import matrix", "import helpers\nwork = lambda n: helpers.solve(n)"]:
            with self.assertRaisesRegex(CannotSend, r"`matrix`, which has native code \(_fast.so\)"):
                shared_client().map(self.function(text), [1])
        unaffected = self.function("import helpers\nwork = lambda n: helpers.plain(n)")
        self.assertEqual(list(shared_client().map(unaffected, [1])), [1])

        self.install("frames", "import matrix", requires=["matrix"])
        with self.assertRaisesRegex(CannotSend, "`matrix` has native code"):
            next(shared_client().map(self.function("def work(n):\n    import frames"), [1]))

    def test_only_what_the_function_uses_is_sent(self):
        work = self.function("import unittest, taskbag\nTOKEN = 'hunter2'\nUSED = 'wanted'\nwork = lambda n: USED")
        archive = Bundle(work, []).archive
        self.assertEqual(zipfile.ZipFile(io.BytesIO(archive)).namelist(), [".constants", ".contents", ".pickles"])
        self.assertEqual((b"wanted" in archive, b"hunter2" in archive), (True, False))

    def test_a_function_whose_file_has_changed_is_refused(self):
        work = self.function("def work(n):\n    return n + 1")
        self.write("work0.py", "def work(n):\n    return n * 100")
        with self.assertRaisesRegex(CannotSend, "work0.py has changed"):
            shared_client().map(work, [1])

    def test_what_is_sent_does_not_depend_on_the_clients_hash_seed(self):
        script = """
            import hashlib, string
            from taskbag._functions.bundle import Bundle
            LETTERS = {(letter, frozenset([letter, "other"])) for letter in string.ascii_letters}
            NAMES = set(map(str, range(200)))
            bundle = Bundle(lambda item: [*LETTERS, *NAMES], [set(string.ascii_letters)])
            print(hashlib.sha256(bundle.archive).hexdigest(), bundle.items)
        """
        self.assertEqual(self.python(script, PYTHONHASHSEED="1"), self.python(script, PYTHONHASHSEED="2"))

    def test_each_item_finds_the_users_modules_as_they_were_imported(self):
        self.write("tally.py", "seen = []")
        self.write("late.py", "seen = []")
        work = self.function(
            """
            import tally
            def work(n):
                import late
                tally.seen.append(n)
                late.seen.append(n)
                return tally.seen + late.seen
            """
        )
        self.assertEqual(list(shared_client().map(work, [1, 2, 3], batch_size=3)), [[1, 1], [2, 2], [3, 3]])
