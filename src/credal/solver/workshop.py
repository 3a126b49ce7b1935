"""The plans of a formulation, and each thread's tables for them."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import TypeVar

from credal._budget import Budget, OutOfMemory
from credal.solver._climb import Climb
from credal.solver._orders import greedy_order
from credal.solver._plan import Plan
from credal.solver._problem import Problem
from credal.solver._search import Search
from credal.solver.formulation import Formulation, Pairs

MOST_ORDERS = 1000
MOST_PLANNING = 150_000_000  # work
LANES = (32, 8, 0, -1)  # what a search may keep, from the most memory to the least
SPARE_MEMORY = 2**22

_Result = TypeVar("_Result")


def best_plan(
    problem: Problem, budget: Budget, uses: float, for_bounds: bool = False, delays: Pairs = ()
) -> Plan:
    """The cheapest plan found before planning costs more than it could save in so many uses."""
    start = budget.work
    best, least = greedy_order(problem, for_bounds, delays, 0, budget)
    for seed in range(1, MOST_ORDERS):
        if budget.work - start > min(uses * least / 4, MOST_PLANNING):
            break
        order, size = greedy_order(problem, for_bounds, delays, seed, budget)
        if size < least:
            best, least = order, size
    return Plan(problem, best, for_bounds, budget)


class Workshop:
    """The tables with which one thread works."""

    def __init__(self, for_members: Plan, for_bounds: Plan, lanes: int, budget: Budget) -> None:
        self.budget = budget.fork()
        self.climb = Climb(for_members, self.budget)
        self.search = Search(for_bounds, self.budget, lanes)


class Workshops:
    """A formulation with its two plans, which all threads share, and a workshop for each."""

    def __init__(
        self, form: Formulation, for_members: Plan, for_bounds: Plan, budget: Budget
    ) -> None:
        self.form, self.for_members, self.for_bounds = form, for_members, for_bounds
        self._budget = budget
        for self.lanes in LANES:
            before = budget.memory_used
            try:
                self.first = Workshop(for_members, for_bounds, self.lanes, budget)
                break
            except OutOfMemory:
                if self.lanes == LANES[-1]:
                    raise
        self._size = budget.memory_used - before
        self._idle: SimpleQueue[Workshop] = SimpleQueue()
        self._idle.put(self.first)
        self._count = 1

    def multiply(self, count: int) -> None:
        """Have this many workshops, or as many as leave room to work in."""
        while self._count < count and self._budget.memory_left > 1.25 * self._size + SPARE_MEMORY:
            self._count += 1
            self._idle.put(Workshop(self.for_members, self.for_bounds, self.lanes, self._budget))

    def run(self, task: Callable[[Workshop], _Result]) -> _Result:
        """Run a task in the first workshop to be idle."""
        shop = self._idle.get()
        try:
            shop.budget.check()
            return task(shop)
        finally:
            self._idle.put(shop)
