"""What is known so far: for each objective a proved floor, and a member with its value."""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from credal._budget import Budget
from credal.arrays import Flags, Floats
from credal.solver._brackets import improvements
from credal.solver._real import Number
from credal.solver.objectives import Objectives

FINEST_TOLERANCE = 2.0**-42
SMALLEST_GAIN = 2.0**-46  # relative; any less is rounding


class Status(enum.Enum):
    """Why the search stopped."""

    CONVERGED = "the tolerance was reached"
    TIME_LIMIT = "the time limit was reached"
    MEMORY_LIMIT = "the memory limit was reached"
    WORK_LIMIT = "the work limit was reached"
    TIME_LIMIT_NO_MEMBER = "the time limit was reached before any member was evaluated"
    MEMORY_LIMIT_NO_MEMBER = "the memory limit was reached before any member was evaluated"
    INTERRUPTED = "the search was interrupted"
    STALLED = "nothing is left to branch on"
    RUNNING = "the search is still running"

    @property
    def is_time_limit(self) -> bool:
        """Whether more time would have helped."""
        return self in (Status.TIME_LIMIT, Status.TIME_LIMIT_NO_MEMBER)


class Found(NamedTuple):
    """A member, with one objective's value and its posterior over the live cells."""

    value: Number
    member: Floats
    posterior: Floats


class End:
    """One objective's bracket, in numbers that do not underflow."""

    def __init__(self, ledger: "Ledger", index: int) -> None:
        self.index, self.values = index, ledger.objectives.values(index)
        self.outer, self.inner = Number(ledger.outer[index]), Number(ledger.inner[index])
        self.tolerance, self._is_relative = ledger.tolerance, ledger.objectives.is_relative
        self.enough = ledger.objectives.enough

    def just_below(self, tolerance: float) -> Number:
        """The level that is within a tolerance of the inner value, or else is enough."""
        level = self.inner - (abs(self.inner) * tolerance if self._is_relative else tolerance)
        return level if self.enough == math.inf else min(level, Number(self.enough))

    @property
    def goal(self) -> Number:
        """The level whose proof settles this end."""
        return self.just_below(self.tolerance)

    @property
    def is_settled(self) -> bool:
        """Whether the bracket is within the tolerance."""
        return self.outer >= self.goal

    @property
    def gap(self) -> Number:
        """The bracket's width."""
        return self.inner - self.outer


class Ledger:
    """Until there are `members`, `inner` holds only a ceiling."""

    def __init__(self, objectives: Objectives, tolerance: float, budget: Budget) -> None:
        self.objectives, self._budget = objectives, budget
        self.tolerance = max(tolerance, FINEST_TOLERANCE)
        self.outer, self.inner = objectives.floors, objectives.floors + 1
        self.members: list[Floats] = []
        self.ends: dict[int, End] = {}
        self.status = Status.RUNNING

    def keep(self, cells: list[int]) -> None:
        """Name the live cells."""
        self.objectives.keep(cells)
        self.outer = self.objectives.floors.copy()
        self.inner = self.outer + 1

    def end(self, index: int) -> End:
        """An objective's bracket, made when first needed since a joint target has many."""
        if index not in self.ends:
            self.ends[index] = end = End(self, index)
            self._budget.claim(end.values.nbytes + (self.members[0].nbytes if self.members else 0))
        return self.ends[index]

    def peek(self, index: int) -> End:
        """An objective's bracket, only to be read."""
        return self.ends.get(index) or End(self, index)

    def start(self, member: Floats, posterior: Floats, value: Callable[[Floats], Number]) -> None:
        """Enter the first member. `value` gives a function's expectation under it."""
        shared = self.objectives.at(posterior)
        if shared is None:
            for index in range(len(self.inner)):
                end = self.ends[index] = End(self, index)
                end.inner = value(end.values)
                self.inner[index] = float(end.inner)
        else:
            self.inner = shared
        self.members = [member] * len(self.inner)

    def close(self) -> None:
        """Note that all members have the same values."""
        self.outer = self.inner
        for end in self.ends.values():
            end.outer = end.inner

    def prove(self, end: End, level: Number) -> None:
        """Note that no member is below a level."""
        if level > end.outer:
            end.outer = min(level, end.inner)
            self.outer[end.index] = float(end.outer)

    def covered(self) -> Flags | None:
        """The objectives that need no more work, whatever their own brackets are."""
        return self.objectives.covered(self.outer, self.inner, self.tolerance)

    def offer(self, end: End, found: Found, lift: Callable[[Floats], Floats] = np.asarray) -> None:
        """Keep a member for each objective that it improves."""
        shared = self.objectives.at(found.posterior)
        better = {} if shared is None else improvements(shared, self.inner, SMALLEST_GAIN)
        if found.value < end.inner - abs(end.inner) * SMALLEST_GAIN:
            better[end.index] = found.value
        if better:
            member = lift(found.member)
            for index, value in better.items():
                self.inner[index], self.members[index] = float(value), member
                if index in self.ends:
                    self.ends[index].inner = value
