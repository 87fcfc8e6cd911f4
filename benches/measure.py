"""Timing whole processes, and setting figures against their targets."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MIB = 1 << 20

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    stdout: str

    def json(self) -> Any:
        return json.loads(self.stdout)


@dataclass(frozen=True)
class Figure:
    """One value for each round. A ratio is taken within each round, so that a noisy minute hits both sides."""

    name: str
    values: Sequence[float]
    unit: str = "×"
    at_least: float | None = None
    at_most: float | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def is_met(self) -> bool:
        return (self.at_least or -float("inf")) <= self.median <= (self.at_most or float("inf"))

    def row(self) -> str:
        spread = f"{number(min(self.values))} to {number(max(self.values))}" if len(self.values) > 1 else "one run"
        bound = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}" if self.at_most else ""
        target = bound and f"{bound}: {'met' if self.is_met else 'missed'}"
        return f"| {self.name} | {number(self.median)} {self.unit} | {spread} | {target} |"


@dataclass(frozen=True)
class Bench:
    """What every benchmark is given."""

    taskbag: Path
    layers: Path
    rounds: int
    is_quick: bool
    peers: Sequence[str]
    baseline: Path | None
    has_compile_cache: bool = True

    def in_turn(self, sides: dict[str, Callable[[], Run]]) -> dict[str, list[Run]]:
        runs: dict[str, list[Run]] = {name: [] for name in sides}
        for _ in range(self.rounds):
            for name, side in sides.items():
                runs[name].append(side())
                print(f"  {name}: {runs[name][-1].seconds:.2f} s", file=sys.stderr)
        return runs

    def job(self, *words: str | Path) -> Run:
        """Runs a job on a fresh store."""
        with self.scratch() as scratch:
            cache = {} if self.has_compile_cache else {"TASKBAG_CACHE": str(scratch / "cache")}
            return timed([self.taskbag, "run", "--json", "--store", scratch / "store", *words], cache)

    def guest(self, name: str) -> Path:
        """One of the plugins in tests/guests."""
        return self.taskbag.parent.parent / f"guests/wasm32-wasip2/release/{name}.wasm"

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the layers' disk, since the system's own may be held in memory."""
        self.layers.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.layers) as folder:
            yield Path(folder)

    @contextlib.contextmanager
    def worker(self, store: str | Path, *options: str) -> Iterator[None]:
        command: Command = [self.taskbag, "worker", "--store", store, *options]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.terminate()


def timed(command: Command, variables: dict[str, str] | None = None) -> Run:
    # Else the disk would still be busy with what the last side wrote.
    os.sync()
    with tempfile.TemporaryFile("w+") as stdout:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, env=os.environ | (variables or {}))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        stdout.seek(0)
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Run(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / MIB, stdout.read())


def script(module: str, *arguments: str | Path) -> Run:
    """Times one of the benchmarks' modules, in a process of its own."""
    return timed([sys.executable, "-m", module, *arguments])


def seconds(runs: Sequence[Run]) -> list[float]:
    return [run.seconds for run in runs]


def processor_seconds(runs: Sequence[Run]) -> list[float]:
    return [run.cpu_seconds for run in runs]


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(above, below, strict=True)]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise SystemExit(f"wrong answer: {otherwise}")
