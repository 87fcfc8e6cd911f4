"""`taskbag each` with a C, a Go and a Rust program, against the same programs built natively."""

import filecmp
import json
import os
import random
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import MIB, Bench, Command, Figure, Run, ratios, require, seconds, timed

SOURCES = Path(__file__).with_name("programs")
SMALL_FILES = 10_000
LARGE_FILE_MIB = 2048
BY_PATH = ["--", "{in}", "{out}"]


def programs(bench: Bench) -> Iterator[Figure]:
    scale = 10 if bench.is_quick else 1
    with bench.scratch() as folder:
        write_inputs(folder, SMALL_FILES // scale, LARGE_FILE_MIB // scale)
        for language in ("C", "Go", "Rust"):
            yield from measure(bench, language, folder)


def measure(bench: Bench, language: str, folder: Path) -> Iterator[Figure]:
    native, wasm = build(language, folder)
    out, expected, store = folder / "out", folder / "expected", folder / "store"

    def natively(inputs: str) -> Run:
        shutil.rmtree(expected, ignore_errors=True)
        expected.mkdir()
        script = f"cd {shlex.quote(str(folder / inputs))} && ls | xargs -P2 -I@ ../{native.name} @ ../expected/@"
        return timed(["sh", "-c", script])

    def command(inputs: str, *options: str) -> Command:
        for old in (out, store):
            shutil.rmtree(old, ignore_errors=True)
        return [
            bench.taskbag,
            "each",
            "--json",
            "--store",
            store,
            *options,
            wasm,
            "--in",
            folder / inputs,
            "--out",
            out,
        ]

    def each(inputs: str, arguments: list[str]) -> Run:
        run = timed([*command(inputs, "--workers", "2"), *arguments])
        require_same(out, expected, language)
        return run

    natively("small")
    yield Figure(f"each, {language}, small files, first run", [each("small", []).seconds], "s")
    runs = bench.in_turn({"xargs": lambda: natively("small"), "each": lambda: each("small", BY_PATH)})
    for side, its_runs in runs.items():
        yield Figure(f"{side}, {language}, small files", seconds(its_runs), "s")
        yield Figure(f"{side}, {language}, small files, processor time", [run.cpu_seconds for run in its_runs], "s")
    yield Figure(f"each, {language}, to xargs -P2", ratios(seconds(runs["each"]), seconds(runs["xargs"])), at_most=1)

    finish_after_a_kill(bench, store, timed(command("small", "--detach")).json()["job"])
    require_same(out, expected, f"{language}, with a worker killed")

    yield Figure(f"native, {language}, one large file", [natively("large").seconds], "s")
    for way, arguments in {"streams": [], "paths": BY_PATH}.items():
        run = each("large", arguments)
        yield Figure(f"each, {language}, one large file by {way}", [run.seconds], "s")
        yield Figure(f"each, {language}, one large file by {way}, memory", [run.peak_mib], "MiB")


def finish_after_a_kill(bench: Bench, store: Path, job: str) -> None:
    def status(verb: str, *options: str) -> dict[str, int]:
        output = subprocess.check_output([bench.taskbag, verb, job, "--json", "--store", store, *options])
        return dict(json.loads(output)["tasks"])

    worker: Command = [bench.taskbag, "worker", "--store", store, "--slots", "1", "--lease", "2"]
    with subprocess.Popen(worker, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and status("status")["done"] == 0:
            time.sleep(0.01)
        process.kill()
    tasks = status("wait", "--workers", "2")
    require(tasks["done"] == tasks["total"], f"after a kill, the tasks are {tasks}")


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


def write_inputs(folder: Path, small_files: int, large_mib: int) -> None:
    generator = random.Random(1)
    for name in ("small", "large"):
        (folder / name).mkdir()
    for number in range(small_files):
        (folder / f"small/{number}").write_bytes(generator.randbytes(generator.randrange(4096)))
    with (folder / "large/one").open("wb") as file:
        file.writelines(generator.randbytes(MIB) for _ in range(large_mib))


def require_same(out: Path, expected: Path, what: str) -> None:
    names = sorted(os.listdir(expected))
    filecmp.clear_cache()
    same, _, _ = filecmp.cmpfiles(out, expected, names, shallow=False)
    require(same == names == sorted(os.listdir(out)), f"{what}: the outputs differ from the native program's")
