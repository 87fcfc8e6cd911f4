"""Functions of every kind give in the sandbox what they give here."""

import abc
import contextlib
import dataclasses
import decimal
import enum
import functools
import io
import operator
import random
import re
import sys
import threading
import time
import typing
import unittest
import xml.dom.minidom
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from random import randrange

from sample_values import VALUES
from support import shared_client

from taskbag import CannotSend, TaskFailed
from taskbag_sdk import RetryableError, http

WORD = re.compile(r"\w+")
LOCK = threading.Lock()
TABLE = dict.fromkeys(range(1000), 0)
ALIAS = TABLE
NESTED = [[] for _ in range(200)]
T = typing.TypeVar("T")


def twice(function):
    @functools.wraps(function)
    def wrapper(value):
        return function(function(value))

    return wrapper


@twice
def increment(number):
    return number + 1


@functools.lru_cache(maxsize=100)
def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


@functools.singledispatch
def describe(value):
    return "other"


@describe.register
def _(value: int):
    return "integer"


@contextlib.contextmanager
def bracketed(parts):
    parts.append("(")
    yield
    parts.append(")")


class Shape(abc.ABC, typing.Generic[T]):
    sides = 0

    @abc.abstractmethod
    def area(self): ...

    def label(self):
        return f"{type(self).__name__} with {self.sides} sides"


@functools.total_ordering
class Square(Shape[int]):
    def __init__(self, side):
        self.__side = side

    def area(self):
        return self.__side**2

    def label(self):
        return super().label() + f" of {self.side}" + NOTES.get(self, "")

    @property
    def side(self):
        return self.__side

    @functools.cached_property
    def perimeter(self):
        return 4 * self.side

    @classmethod
    def unit(cls):
        return cls(1)

    def __eq__(self, other):
        return self.side == other.side

    def __lt__(self, other):
        return self.side < other.side

    def __hash__(self):
        return hash(self.side)


Square.sides = 4
NOTES = {Square(2): ", noted"}


class Planet(enum.Enum):
    EARTH = (6.0, 6.4)
    MARS = (0.6, 3.4)

    def __init__(self, mass, radius):
        self.mass = mass

    def heavier(self):
        return max(Planet, key=lambda it: it.mass)


class Size(typing.NamedTuple):
    width: int
    height: int = 2

    def area(self):
        return self.width * self.height


class Record(typing.TypedDict):
    name: str


class Sized(typing.Protocol):
    def area(self): ...


@dataclass(order=True)
class Base:
    name: str
    limit: typing.ClassVar[int] = 3


@dataclass(order=True)
class Order(Base):
    scale: dataclasses.InitVar[int] = 1
    lines: list = field(default_factory=lambda: [Base("first")], repr=False)
    total: int = field(init=False)

    def __post_init__(self, scale):
        self.total = scale * self.limit


def count_from(start):
    def advance():
        nonlocal start
        start += 1

    def read(_):
        before = start
        advance()
        return start - before

    return read


def fail_on_three(number):
    print("working on", number)
    return 6 // (number - 3)


def results(function, items, settings=None, **options):
    return list(shared_client().map(function, items, settings, **options))


class FunctionsTest(unittest.TestCase):
    def setUp(self):
        self.stderr = self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def assert_same_as_here(self, function, items):
        self.assertEqual(repr(results(function, items)), repr([function(item) for item in items]))

    def test_results_come_in_order_and_the_job_is_removed(self):
        client = shared_client()
        jobs = client._transport.call("GET", "jobs")
        self.assertEqual(results(lambda n: n * n, iter(range(1000))), [n * n for n in range(1000)])
        self.assertEqual(results(abs, []), [])
        self.assertEqual(len(client._transport.call("GET", "jobs")), len(jobs))
        self.assertEqual(client._transport.call("GET", "data"), [])

    def test_items_and_results_keep_their_types(self):
        self.assertEqual(repr(results(lambda value: value, VALUES)), repr(VALUES))
        large = random.Random(1).randbytes(3_000_000)
        self.assertEqual(results(lambda value: value[::-1], [large, b"ab"], batch_size=2), [large[::-1], b"ba"])

    def test_helpers_constants_closures_and_decorators(self):
        scalers = [lambda x, factor=factor: x * factor for factor in (2, 3)]
        first, second, power = (lambda x: x + 1), (lambda x: x - 1), (lambda x: lambda y: x**y)
        curried = power(2)
        add_five, counter = functools.partial(operator.add, 5), count_from(10)

        def work(number, *, text="a b"):
            parts = []
            with bracketed(parts):
                parts.append("""two
                lines""")
            calls = [*scalers, first, second, curried, add_five, counter, increment, fibonacci, describe]
            root = xml.dom.minidom.parseString("<a/>").documentElement.tagName
            return [call(number) for call in calls], WORD.findall(text), parts, root

        self.assert_same_as_here(work, [0, 30])

    def test_classes(self):
        def work(square):
            order = Order("a", 5)
            return [
                (square.label(), square.perimeter, square >= Square.unit(), isinstance(square, Shape), Sized.__name__),
                (Planet.MARS.heavier(), Planet.MARS.mass, Size(3), Size(3).area(), Record(name="a")),
                (
                    order,
                    repr(order),
                    dataclasses.asdict(order),
                    order < Order("b"),
                    dataclasses.fields(order)[0].type.__name__,
                ),
            ]

        self.assert_same_as_here(work, [Square(2), Square(3)])
        self.assertEqual(results(Square, [4]), [Square(4)])
        self.assertEqual(results(Square(3).__lt__, [Square(2), Square(5)]), [False, True])

    def test_the_standard_library_is_there_apart_from_what_wasi_lacks(self):
        def missing(names):
            import importlib

            failed = []
            for name in names:
                try:
                    importlib.import_module(name)
                except ImportError:
                    failed.append(name)
            return failed, "é".encode("cp1252")

        modules = ["argparse", "asyncio", "calendar", "configparser", "csv", "datetime", "doctest", "email.message"]
        modules += ["gzip", "html.parser", "ipaddress", "sqlite3", "tomllib", "xml.etree.ElementTree", "ssl", "ctypes"]
        self.assertEqual(results(missing, [modules]), [(["ssl", "ctypes"], b"\xe9")])

    def test_a_failure_has_its_traceback_and_keeps_the_job_with_its_log_and_results(self):
        with self.assertRaises(TaskFailed) as caught:
            results(fail_on_three, range(6), batch_size=6)
        line = fail_on_three.__code__.co_firstlineno + 2
        self.assertIn(
            f'item 3 failed: Traceback (most recent call last):\n  File "{__file__}", line {line}, in fail_on_three\n'
            "    return 6 // (number - 3)\n           ~~^^~~~~~~~~~~~~~\nZeroDivisionError",
            str(caught.exception),
        )
        job = shared_client().job(caught.exception.job)
        self.assertEqual([row["result"] for row in job.results(ordered=True)], [-2, -3, -6, None, 6, 3])
        self.assertEqual(job.status()["tasks"]["failed"], 1)
        self.assertEqual(re.findall("working on (.)", self.stderr.getvalue()), list("012345"))
        self.assertNotIn("Traceback", self.stderr.getvalue())
        job.remove()

    def test_failures_can_be_returned_in_their_places(self):
        def work(kind):
            class Local:
                pass

            actions = {"fine": int, "exit": sys.exit, "iterator": lambda: iter([]), "local": Local}
            return bytes(400_000_000) if kind == "memory" else actions[kind]()

        items, settings = ["exit", "fine", "iterator", "local", "fine", "memory", "fine"], {"memory_bytes": 200_000_000}
        found = results(work, items, settings, batch_size=2, return_exceptions=True)
        wanted = [
            "SystemExit",
            "^0$",
            "list_iterator` cannot be sent",
            "Local is unknown",
            *["Items 4 to 5"] * 2,
            "^0$",
        ]
        for result, pattern in zip(found, wanted, strict=True):
            self.assertRegex(str(result), pattern)
        shared_client().job(found[0].job).remove()

    def test_random_numbers_follow_from_the_seed_and_the_item(self):
        def draw(_):
            return random.random(), randrange(10**9)

        drawn = results(draw, [None] * 8)
        self.assertEqual(len({number for pair in drawn for number in pair}), 16)
        self.assertEqual(results(draw, [None] * 8, batch_size=3), drawn)
        self.assertEqual(results(draw, ["new", *[None] * 8])[1:], drawn)
        self.assertNotEqual(results(draw, [None] * 8, {"seed": 1}), drawn)

    def test_no_item_sees_what_another_has_changed_unless_globals_are_shared(self):
        calls = 0

        def count(_, default=[]):  # noqa: B006
            nonlocal calls
            calls += 1
            default.append(None)
            TABLE[0] += 1
            NESTED[0].append(None)
            Square.sides += 1
            decimal.getcontext().prec += 1
            return {calls, len(default), ALIAS[0], len(NESTED[0]), Square.sides - 4, decimal.getcontext().prec - 28}

        self.assertEqual(results(count, range(3), batch_size=3), [{1}, {1}, {1}])
        self.assertEqual(results(count, range(3), batch_size=3, share_globals=True), [{1}, {2}, {3}])

    def test_the_copies_of_a_large_variable_do_not_pile_up(self):
        large = [0] * 1_000_000
        found = results(lambda n: large[n] + TABLE[n], range(60), {"memory_bytes": 100_000_000}, batch_size=60)
        self.assertEqual(found, [0] * 60)

    def test_a_batch_that_runs_out_of_time_fails_only_its_slow_item(self):
        settings = {"timeout_seconds": 1, "attempts": 2}
        found = results(time.sleep, [0, 600, 0], settings, batch_size=3, return_exceptions=True)
        self.assertEqual([found[0], found[2]], [None, None])
        self.assertIn("out of time", str(found[1]))
        shared_client().job(found[1].job).remove()

    def test_every_build_has_the_same_hash_seed(self):
        self.assertEqual(results(lambda _: sys.flags.hash_randomization, [None]), [0])

    def test_what_cannot_be_sent_is_named_before_any_item_runs(self):
        def needs_ssl(_):
            import ssl

            return ssl

        with self.assertRaisesRegex(CannotSend, "`LOCK`: cannot pickle '_thread.lock'"):
            shared_client().map(lambda _: LOCK, [1])
        with self.assertRaisesRegex(CannotSend, "item 1: .*`_thread.lock` cannot be sent"):
            shared_client().map(abs, [1, LOCK])
        with self.assertRaisesRegex(CannotSend, "kept no source"):
            shared_client().map(eval("lambda n: n"), [1])
        with self.assertRaisesRegex(CannotSend, "No module named '_ssl'"):
            results(needs_ssl, [1])

    def test_the_progress_bar_shows_on_a_terminal_only(self):
        results(abs, range(3))
        self.assertNotIn("3/3", self.stderr.getvalue())
        self.stderr.isatty = lambda: True
        results(abs, range(3))
        self.assertIn("3/3", self.stderr.getvalue())

    def test_http_needs_a_grant_and_can_be_retried(self):
        bodies = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
                status = 200 if len(bodies) > 1 else 503
                self.wfile.write(f"HTTP/1.0 {status} X\r\nEcho: {self.path} {self.headers['A']}\r\n\r\n".encode())
                self.wfile.write(bodies[-1])

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        site = f"127.0.0.1:{server.server_port}"

        def post(size):
            response = http.send(http.Request(f"http://{site}/é?q=1", "POST", {"A": "b"}, bytes(size)))
            if response.status != 200:
                raise RetryableError("busy")
            return response.header("echo"), len(response.body)

        self.assertEqual(results(post, [2_000_000], {"allow_net": [site]}), [("/%C3%A9?q=1 b", 2_000_000)])
        self.assertEqual(len(bodies), 2)
        (refusal,) = results(post, [1], return_exceptions=True)
        self.assertIn(f"--allow-net {site}", str(refusal))
        shared_client().job(refusal.job).remove()
