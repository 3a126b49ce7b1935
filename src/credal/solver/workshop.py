"""The tables with which each thread works."""

from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from credal._budget import Budget
from credal.solver._climb import Climb
from credal.solver._plan import Plan
from credal.solver._search import Search
from credal.solver.formulation import Formulation
from credal.solver.tree_pass import TreePass

SPARE_MEMORY = 2**22
PLAIN = -1.0  # in place of the work for lanes: no row commits

_Result = TypeVar("_Result")


class Setup(NamedTuple):
    """How to work on a formulation."""

    form: Formulation
    for_members: Plan | None  # None if it is not to climb
    make_bounder: Callable[[Budget], Search | TreePass]
    pass_work: int
    stages: Sequence[float] = (PLAIN,)  # the kinds of pass to try in turn, by their work for lanes
    can_search: bool = False


class Workshop:
    """One thread's tables."""

    def __init__(self, setup: Setup, budget: Budget) -> None:
        self.budget = budget.fork()
        self.bounder = setup.make_bounder(self.budget)
        self._climb = setup.for_members and Climb(setup.for_members, self.budget)

    @property
    def climb(self) -> Climb:
        """For inner bounds, if the setup has a plan for members."""
        assert self._climb
        return self._climb

    @property
    def search(self) -> Search:
        """The bounder, if the setup can search."""
        assert isinstance(self.bounder, Search)
        return self.bounder


class Workshops:
    """A setup, with a workshop for each thread."""

    def __init__(self, setup: Setup, budget: Budget) -> None:
        self.setup, self._budget = setup, budget
        before = budget.memory_used
        self.first = Workshop(setup, budget)
        self._size = budget.memory_used - before
        self._idle: SimpleQueue[Workshop] = SimpleQueue()
        self._idle.put(self.first)
        self._count = 1

    def multiply(self, count: int) -> None:
        """Have this many workshops, or as many as leave room to work in."""
        while self._count < count and self._budget.memory_left > 1.25 * self._size + SPARE_MEMORY:
            self._count += 1
            self._idle.put(Workshop(self.setup, self._budget))

    def run(self, task: Callable[[Workshop], _Result]) -> _Result:
        """Run a task in the first workshop to be idle."""
        shop = self._idle.get()
        try:
            shop.budget.check()
            return task(shop)
        finally:
            self._idle.put(shop)
