"""A formulation with its plans, and the setups that they allow."""

from collections.abc import Iterator
from functools import partial

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver._elimination import Elimination
from credal.solver._plan import Plan
from credal.solver._real import Number
from credal.solver._search import Search
from credal.solver.formulation import Formulation
from credal.solver.planning import best_plan
from credal.solver.workshop import PLAIN, Setup

EDIT_WORK = 40_000  # for each node of a formulation that is made
LANES = (32, 8, 0)  # what a search may keep, from the most memory to the least
HEAVY_PASS = 6_000_000  # work; such a plan gains more from better passes than from branching


def _work(for_bounds: Plan) -> int:
    return 1000 + int(3 * min(for_bounds.operations, 1e15))


def relaxing(form: Formulation, for_members: Plan | None, for_bounds: Plan) -> Setup:
    """The setup for plain passes alone."""
    return Setup(form, for_members, partial(Search, for_bounds, lanes=-1), _work(for_bounds))


class Candidate:
    """Plans are good enough for so many `uses`."""

    def __init__(
        self,
        form: Formulation,
        budget: Budget,
        for_members: Plan | None = None,
        for_bounds: Plan | None = None,
        uses: float = 100,
    ) -> None:
        self.form, self._budget = form, budget
        self.for_members = for_members or best_plan(form.problem, budget, uses / 3)
        self.for_bounds = for_bounds or best_plan(form.problem, budget, uses, True, form.delays)
        self.pass_work = _work(self.for_bounds)
        self.edit_work = EDIT_WORK * (form.problem.node_count + 10)

    def looseness(self, values: Floats, level: Number) -> float:
        """About how far below an attained level the plain backward pass stays."""
        evidence, _ = Elimination(self.for_members, self._budget).solve(self.form.problem.centre)
        return -float(Search(self.for_bounds, self._budget, -1).margin(values, level) / evidence)

    def setups(self, is_relaxed: bool = False) -> Iterator[Setup]:
        """Ways to search, those that need more memory first. `is_relaxed` skips the plain pass."""
        plain = relaxing(self.form, self.for_members, self.for_bounds)
        for lanes in LANES:
            stages = [] if is_relaxed else [PLAIN]
            if plain.pass_work > HEAVY_PASS:
                stages += [0, *(plain.pass_work * 6.0**step for step in (2, 3) if lanes)]
            make = partial(Search, self.for_bounds, lanes=lanes)
            yield plain._replace(make_bounder=make, stages=stages, can_search=True)
