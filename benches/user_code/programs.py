"""`taskbag each` with a C, a Go and a Rust program, against the same programs built natively."""

import filecmp
import json
import os
import random
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import MIB, Bench, Command, Figure, Run, ratios, require, seconds, timed

SOURCES = Path(__file__).with_name("programs")
LANGUAGES = ("C", "Go", "Rust")
SMALL_FILES = 10_000
LARGE_FILE_MIB = 2048
BY_PATH = ("--", "{in}", "{out}")


class Trial:
    """One program, run on the files of `folder / "in"`. Every output is compared with the native program's."""

    def __init__(self, bench: Bench, language: str, folder: Path) -> None:
        self._bench, self._language = bench, language
        self._native, self._wasm = build(language, folder)
        self._in, self._out, self._expected, self._store = (folder / it for it in ("in", "out", "expected", "store"))

    def natively(self) -> Run:
        shutil.rmtree(self._expected, ignore_errors=True)
        self._expected.mkdir()
        script = f"cd {shlex.quote(str(self._in))} && ls | xargs -P2 -I@ ../{self._native.name} @ ../expected/@"
        return timed(["sh", "-c", script])

    def each(self, *arguments: str) -> Run:
        run = self._start(["--workers", "2"], arguments)
        self._require_same()
        return run

    def each_with_a_kill(self, is_under_way: Callable[[dict[str, int], int], bool]) -> dict[str, int]:
        """Kills the only worker once `is_under_way` holds for the task counts and the bytes that it has stored."""
        job = self._start(["--detach"], ()).json()["job"]
        bytes_before = self._stored_bytes()
        worker: Command = [self._bench.taskbag, "worker", "--store", self._store, "--slots", "1", "--lease", "2"]
        with subprocess.Popen(worker, stderr=subprocess.DEVNULL) as process:
            while not is_under_way(self._tasks("status", job), self._stored_bytes() - bytes_before):
                require(process.poll() is None, "the worker stopped by itself")
                time.sleep(0.05)
            process.kill()
        at_kill = self._tasks("status", job)
        require(at_kill["done"] < at_kill["total"], "the job ended before its worker was killed")
        tasks = self._tasks("wait", job, "--workers", "2")
        require(tasks["done"] == tasks["total"] == at_kill["total"], f"after a kill, the tasks are {tasks}")
        self._require_same()
        return tasks

    def _start(self, options: list[str], arguments: tuple[str, ...]) -> Run:
        for old in (self._out, self._store):
            shutil.rmtree(old, ignore_errors=True)
        each: Command = [self._bench.taskbag, "each", "--json", "--store", self._store, *options]
        return timed([*each, self._wasm, "--in", self._in, "--out", self._out, *arguments])

    def _tasks(self, verb: str, job: str, *options: str) -> dict[str, int]:
        output = subprocess.check_output([self._bench.taskbag, verb, job, "--json", "--store", self._store, *options])
        return dict(json.loads(output)["tasks"])

    def _stored_bytes(self) -> int:
        # `du` complains of a file that is renamed as it counts.
        counted = subprocess.run(["du", "-sk", self._store], capture_output=True, check=False)
        return int(counted.stdout.split()[0]) << 10

    def _require_same(self) -> None:
        names = sorted(os.listdir(self._expected))
        filecmp.clear_cache()
        same, _, _ = filecmp.cmpfiles(self._out, self._expected, names, shallow=False)
        require(same == names == sorted(os.listdir(self._out)), f"{self._language}: the outputs differ from native")


def small_files(bench: Bench) -> Iterator[Figure]:
    generator = random.Random(1)
    with bench.scratch() as folder:
        (folder / "in").mkdir()
        for number in range(SMALL_FILES // 10 if bench.is_quick else SMALL_FILES):
            (folder / f"in/{number}").write_bytes(generator.randbytes(generator.randrange(4096)))
        for language in LANGUAGES:
            yield from measure_small_files(bench, language, Trial(bench, language, folder))


def measure_small_files(bench: Bench, language: str, trial: Trial) -> Iterator[Figure]:
    trial.natively()
    # This run also compiles the program, unless the cache has it.
    yield Figure(f"each, {language}, small files by streams, first run", [trial.each().seconds], "s")
    runs = bench.in_turn({"xargs": trial.natively, "each": lambda: trial.each(*BY_PATH)})
    for side, its_runs in runs.items():
        yield Figure(f"{side}, {language}, small files", seconds(its_runs), "s")
        yield Figure(f"{side}, {language}, small files, processor time", [run.cpu_seconds for run in its_runs], "s")
    yield Figure(f"each, {language}, to xargs -P2", ratios(seconds(runs["each"]), seconds(runs["xargs"])), at_most=1)
    tasks = trial.each_with_a_kill(lambda tasks, _: tasks["done"] > 0)
    yield Figure(f"each, {language}, with a worker killed: outputs, each once", [tasks["done"]], "files")


def large_file(bench: Bench) -> Iterator[Figure]:
    generator, size_mib = random.Random(1), LARGE_FILE_MIB // 10 if bench.is_quick else LARGE_FILE_MIB
    with bench.scratch() as folder:
        (folder / "in").mkdir()
        with (folder / "in/one").open("wb") as file:
            file.writelines(generator.randbytes(MIB) for _ in range(size_mib))
        for language in LANGUAGES:
            trial = Trial(bench, language, folder)
            yield Figure(f"native, {language}, one large file", [trial.natively().seconds], "s")
            run = trial.each(*BY_PATH)
            yield Figure(f"each, {language}, one large file", [run.seconds], "s")
            yield Figure(f"each, {language}, one large file, memory", [run.peak_mib], "MiB")
            tasks = trial.each_with_a_kill(lambda _, stored_bytes: stored_bytes > size_mib * MIB // 10)
            yield Figure(f"each, {language}, by streams, with a worker killed: outputs", [tasks["done"]], "file")


def build(language: str, folder: Path) -> tuple[Path, Path]:
    """Returns the native program and the WASI one."""
    native, wasm = folder / "upper", folder / "upper.wasm"
    if language == "Go":
        source = SOURCES / "upper.go"
        subprocess.run(["go", "build", "-o", native, source], check=True)
        for_wasi = os.environ | {"GOOS": "wasip1", "GOARCH": "wasm"}
        subprocess.run(["go", "build", "-o", wasm, source], check=True, env=for_wasi)
        return native, wasm
    compilers: dict[str, tuple[Command, str]] = {
        "C": (["clang", "-O2", SOURCES / "upper.c"], "--target=wasm32-wasi"),
        "Rust": (["rustc", "--edition=2024", "-O", SOURCES / "upper.rs"], "--target=wasm32-wasip2"),
    }
    compiler, target = compilers[language]
    subprocess.run([*compiler, "-o", native], check=True)
    subprocess.run([*compiler, target, "-o", wasm], check=True)
    return native, wasm
