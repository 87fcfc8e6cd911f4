"""Predictions against the runs that they predict."""

import itertools
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gis import overlay
from measure import Bench, Command, Figure, timed

SLOTS = (1, 2)
SHORTEST_SECONDS = 20


def points(bench: Bench, count: int) -> Path:
    """Points without clusters, so that k-means uses all of its iterations."""
    file, generator = bench.layers / f"points-{count}.csv", random.Random(0)
    if not file.exists():
        rows = (",".join(f"{generator.random():.4f}" for _ in range(8)) + "\n" for _ in range(count))
        bench.layers.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".part").write_text("".join(rows))
        file.with_suffix(".part").rename(file)
    return file


def jobs(bench: Bench, out: Path) -> Iterator[tuple[str, Command]]:
    tenths = 1 if bench.is_quick else 10
    yield "simulator --spin", ["simulator", "--spin", "--think-ms", "2", "--tasks", str(2500 * tenths)]
    for think_ms, tasks in ((60, 70), (90, 90)):
        spin = ["simulator", "--spin", "--think-ms", str(think_ms), "--tasks", str(tasks * tenths)]
        yield f"simulator --spin, up to {think_ms} ms", spin
    picture = ["--width", "2048", "--height", "1280", "--samples", str(6 * tenths)]
    yield "render", ["render", "--out", out / "a.png", *picture]
    clusters = ["--clusters", "64", "--iterations", "100"]
    yield "kmeans", ["kmeans", "--points", points(bench, 30_000 * tenths), "--out", out / "a.csv", *clusters]
    yield "heat", ["heat", "--out", out / "a.png", "--size", "2048", "--steps", str(250 * tenths), "--ranks", "4"]
    for workload in overlay.WORKLOADS:
        # At scale 1 an intersection is over in less than the shortest time.
        base, other = overlay.layers(bench, workload, tenths / 5)
        yield f"overlay, {workload}", ["overlay", "--base", base, "--overlay", other, "--out", out / "a.gml"]


@dataclass(frozen=True)
class Trial:
    """The seconds that were predicted and their range, that predicting took, and that the job then took."""

    predicted: float
    low: float
    high: float
    sampled: float
    taken: float

    @property
    def error(self) -> float:
        return percent_off(self.predicted, self.taken)


def percent_off(guess: float, truth: float) -> float:
    return 100 * abs(guess - truth) / truth


def compare(bench: Bench, words: Command) -> Trial:
    with bench.scratch() as store:
        forecast = timed([bench.taskbag, "predict", "--json", "--store", store, *words]).json()
    taken = bench.job(*words).json()["seconds"]
    predicted, low, high = (forecast["predictions"][0][name] for name in ("seconds", "low_seconds", "high_seconds"))
    print(f"  predicted {predicted:.2f} s ({low:.2f} to {high:.2f}); took {taken:.2f} s", file=sys.stderr)
    return Trial(predicted, low, high, forecast["sample_seconds"], taken)


def ranges(jobs: str, trials: list[Trial]) -> Iterator[Figure]:
    held = sum(trial.low <= trial.taken <= trial.high for trial in trials)
    yield Figure(f"{len(trials)} {jobs} jobs: within their range", [100 * held / len(trials)], "%", at_least=90)
    yield Figure(f"{jobs} jobs: the end of the range to its start", [trial.high / trial.low for trial in trials])


def computing(bench: Bench) -> Iterator[Figure]:
    errors: list[float] = []
    noise: list[float] = []
    all_trials: list[Trial] = []
    with bench.scratch() as out:
        for name, words in jobs(bench, out):
            # Fills the compile cache.
            timed([bench.taskbag, "predict", "--store", out / "store", *words])
            for slots in SLOTS:
                trials = [compare(bench, ["--workers", str(slots), *words]) for _ in range(bench.rounds)]
                error = Figure(f"{name} on {slots}: error", [trial.error for trial in trials], "%", at_most=20)
                all_trials += trials
                errors.append(error.median)
                taken = [trial.taken for trial in trials]
                noise += itertools.starmap(percent_off, itertools.pairwise(taken))
                yield error
                if slots == 1:
                    shares = [100 * trial.sampled / trial.taken for trial in trials]
                    yield Figure(f"{name} on 1: time", taken, "s", at_least=SHORTEST_SECONDS)
                    yield Figure(f"{name} on 1: the sample's share of that", shares, "%", at_most=5)
    yield Figure("error of all predictions", errors, "%", at_most=6.5)
    yield from ranges("computing", all_trials)
    if noise:
        yield Figure("error of a whole run, taken to predict the next", noise, "%")


def sleeping(bench: Bench) -> Iterator[Figure]:
    all_trials: list[Trial] = []
    for in_flight in (1, 4, 16, 64):
        tasks = (50 if bench.is_quick else 500) * in_flight
        words = ["--workers", "2", "--in-flight", str(in_flight), "simulator", "--think-ms", "80"]
        trials = [compare(bench, [*words, "--tasks", str(tasks)]) for _ in range(bench.rounds)]
        all_trials += trials
        errors = [trial.error for trial in trials]
        yield Figure(f"{tasks:,} sleeping tasks, {in_flight} in flight: error", errors, "%", at_most=5)
    yield from ranges("sleeping", all_trials)
