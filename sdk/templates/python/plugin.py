"""The first task cuts the work into ranges, a task counts in each range, and a join adds up the counts."""

import math
from dataclasses import dataclass

from taskbag_sdk import Plugin, Task, option

RANGE_LENGTH = 100_000


@dataclass
class Count:
    numbers: range


@dataclass
class Sum:
    pass


Step = Count | Sum


class Primes(Plugin[Step]):
    """Counts prime numbers."""

    below: int = option(default=1_000_000, help="Count those below this number.")

    def start(self, task: Task[Step]) -> None:
        for first in range(0, self.below, RANGE_LENGTH):
            task.spawn(Count(range(first, min(first + RANGE_LENGTH, self.below))))
        task.join(Sum())

    def step(self, step: Step, task: Task[Step]) -> None:
        match step:
            case Count(numbers):
                task.emit(sum(map(is_prime, numbers)))
            case Sum():
                task.emit({"primes": sum(task.results())})


def is_prime(number: int) -> bool:
    return number >= 2 and all(number % divisor for divisor in range(2, math.isqrt(number) + 1))
