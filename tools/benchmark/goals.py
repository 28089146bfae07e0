"""What a row of the benchmark gives: its runs, and its figures beside their goals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.measure import Result


@dataclass(frozen=True)
class Goal:
    what: str
    measured: float
    """NaN where a run that it rests on failed."""
    unit: str
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def is_met(self) -> bool:
        return self.at_least <= self.measured <= self.at_most


@dataclass(frozen=True)
class Outcome:
    results: Sequence[Result]
    goals: Sequence[Goal]
