"""Running work again: a pipeline in which nothing has changed, and a folder in which a few files have."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, Figure, Run, ratios, require, seconds, timed
from user_code.programs import build

FILES = 10_000
CHANGED_FILES = 10


def pipeline(bench: Bench) -> Iterator[Figure]:
    """A user's first run also compiles the plugins, so it is timed both with and without that."""
    cold, warm, again = [], [], []
    for _ in range(bench.rounds):
        with bench.scratch() as folder:
            shutil.copytree(ROOT / "samples/hurricane", folder / "storm")
            cold.append(run_hurricane(bench, folder, "first", should_run=True))
            warm.append(run_hurricane(bench, folder, "second", should_run=True))
            again.append(run_hurricane(bench, folder, "second", should_run=False))
    yield Figure("hurricane pipeline, first run, compiling its plugins", seconds(cold), "s")
    yield Figure("hurricane pipeline, first run, plugins compiled", seconds(warm), "s")
    yield Figure("hurricane pipeline, run again", seconds(again), "s")
    for name, first in {"that compiles": cold, "with plugins compiled": warm}.items():
        yield Figure(f"run again, to a first run {name}", ratios(seconds(again), seconds(first)), at_most=0.1)


def run_hurricane(bench: Bench, folder: Path, store: str, should_run: bool) -> Run:
    taskbag = ["env", f"TASKBAG_CACHE={folder / 'cache'}", str(bench.taskbag), "--json", "--store", str(folder / store)]
    run = timed([*taskbag, "pipeline", "run", folder / "storm/hurricane.toml"])
    ran = [step["tasks"]["done"] > step["reused"] for step in run.json()["steps"]]
    require(ran == [should_run] * len(ran), f"the steps that ran are {ran}")
    return run


def changed_files(bench: Bench) -> Iterator[Figure]:
    count = FILES // 10 if bench.is_quick else FILES
    with bench.scratch() as folder:
        _, program = build("Rust", folder)
        (folder / "in").mkdir()
        for number in range(count):
            (folder / f"in/{number}").write_text(f"file {number}\n" * 100)

        def each(out: str, *options: str) -> Run:
            shutil.rmtree(folder / out, ignore_errors=True)
            taskbag = [str(bench.taskbag), "--json", "--store", str(folder / "store")]
            return timed([*taskbag, "each", *options, program, "--in", folder / "in", "--out", folder / out])

        each("reused", "--reuse")
        reused, fresh = [], []
        for edit in range(bench.rounds):
            for number in range(edit, count, count // CHANGED_FILES):
                (folder / f"in/{number}").write_text(f"edit {edit}\n")
            reused.append(each("reused", "--reuse"))
            fresh.append(each("fresh"))
            require(read_folder(folder / "reused") == read_folder(folder / "fresh"), "the outputs differ")
    ran = [run.json()["tasks"]["done"] - run.json()["reused"] for run in reused]
    require(set(ran) == {CHANGED_FILES}, f"{ran} tasks ran")
    yield Figure(f"each --reuse, {CHANGED_FILES} of {count:,} files changed, tasks that ran", ran, "tasks")
    yield Figure("each --reuse, time", seconds(reused), "s")
    yield Figure("each without --reuse, time", seconds(fresh), "s")


def read_folder(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}
