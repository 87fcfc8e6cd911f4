"""Predictions against the runs that they predict."""

import random
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import overlay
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
    picture = ["--width", "2048", "--height", "1280", "--samples", str(6 * tenths)]
    yield "render", ["render", "--out", out / "a.png", *picture]
    clusters = ["--clusters", "64", "--iterations", "100"]
    yield "kmeans", ["kmeans", "--points", points(bench, 30_000 * tenths), "--out", out / "a.csv", *clusters]
    yield "heat", ["heat", "--out", out / "a.png", "--size", "2048", "--steps", str(250 * tenths), "--ranks", "4"]
    for workload in overlay.WORKLOADS:
        base, other = overlay.layers(bench, workload, tenths / 10)
        # An intersection of these layers is over in less than the shortest time.
        files: Command = ["--base", base, "--overlay", other, "--out", out / "a.gml"]
        yield f"overlay, {workload}", ["overlay", "--op", "identity", *files]


def compare(bench: Bench, words: Command) -> tuple[float, float, float]:
    """The error and the sample's time, in per cent of the job's time, and that time."""
    with bench.scratch() as store:
        forecast = timed([bench.taskbag, "predict", "--json", "--store", store, *words]).json()
    taken = bench.job(*words).json()["seconds"]
    print(f"  predicted {forecast['predictions'][0]['seconds']:.2f} s, and took {taken:.2f} s", file=sys.stderr)
    error = abs(forecast["predictions"][0]["seconds"] - taken)
    return 100 * error / taken, 100 * forecast["sample_seconds"] / taken, taken


def computing(bench: Bench) -> Iterator[Figure]:
    errors = []
    with bench.scratch() as out:
        for name, words in jobs(bench, out):
            # Fills the compile cache.
            timed([bench.taskbag, "predict", "--store", out / "store", "--sample-for", "1", *words])
            for slots in SLOTS:
                rounds = [compare(bench, ["--workers", str(slots), *words]) for _ in range(bench.rounds)]
                error, sample, taken = zip(*rounds, strict=True)
                errors.append(statistics.median(error))
                yield Figure(f"{name} on {slots}: error of the prediction", error, "%", at_most=20)
                if slots == 1:
                    yield Figure(f"{name} on 1: time", taken, "s", at_least=SHORTEST_SECONDS)
                    yield Figure(f"{name} on 1: the sample's share of that", sample, "%", at_most=5)
    yield Figure("error of all predictions", errors, "%", at_most=6.5)


def sleeping(bench: Bench) -> Iterator[Figure]:
    for in_flight in (1, 4, 16, 64):
        tasks = (50 if bench.is_quick else 500) * in_flight
        words = ["--workers", "2", "--in-flight", str(in_flight), "simulator", "--think-ms", "80"]
        errors = [compare(bench, [*words, "--tasks", str(tasks)])[0] for _ in range(bench.rounds)]
        yield Figure(f"{tasks:,} sleeping tasks, {in_flight} in flight: error", errors, "%", at_most=5)
