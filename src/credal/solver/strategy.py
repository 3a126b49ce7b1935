"""Choosing the formulation in which to search. Each change is tried once it can pay for itself."""

import math

from credal._budget import Budget, OutOfMemory
from credal.solver._elimination import Elimination
from credal.solver._plan import Plan
from credal.solver._search import Search
from credal.solver.absorption import absorb
from credal.solver.formulation import Formulation
from credal.solver.inversion import Cut, cuts, invert
from credal.solver.ledger import End
from credal.solver.scheduler import Scheduler
from credal.solver.workshop import Workshops, best_plan

EDIT_WORK = 40_000  # for each node of a formulation that is made
FIRST_SEARCH = 1_000_000
SECOND_SEARCH = 10_000_000
MOST_TRIALS = 40
TIGHTER = 0.7  # an inversion must cut the looseness to this share
DEARER = 5  # and may multiply the work of a pass by this


class Candidate:
    """A formulation with its plans."""

    def __init__(self, form: Formulation, budget: Budget, for_members: Plan | None = None) -> None:
        self.form, self._budget = form, budget
        self.for_members = for_members or best_plan(form.problem, budget, 30)
        self.for_bounds = best_plan(form.problem, budget, 100, True, form.delays)
        self.edit_work = EDIT_WORK * (form.problem.node_count + 10)

    def looseness(self, end: End) -> float:
        """About how far below an end's inner value the plain backward pass stays."""
        evidence, _ = Elimination(self.for_members, self._budget).solve(self.form.problem.centre)
        margin = Search(self.for_bounds, self._budget, -1).margin(end.values, end.inner)
        return -float(margin / evidence)

    def workshops(self) -> Workshops:
        """Its tables."""
        return Workshops(self.form, self.for_members, self.for_bounds, self._budget)


def narrow(scheduler: Scheduler, base: Formulation, for_members: Plan, budget: Budget) -> bool:
    """Work until no job is left. Returns whether there was room to search."""
    best = Candidate(base, budget, for_members)
    scheduler.use(best.workshops())
    if scheduler.run(FIRST_SEARCH + best.edit_work) and base.problem.is_conditional:
        try:
            best = _absorbed(scheduler, best, budget)
            if scheduler.run(SECOND_SEARCH):
                _invert(scheduler, best, budget)
        except OutOfMemory:
            pass  # the formulation in use is still good
    scheduler.run()
    return scheduler.can_search


def _absorbed(scheduler: Scheduler, base: Candidate, budget: Budget) -> Candidate:
    end = scheduler.widest()
    if not end or not (form := absorb(base.form, budget)):
        return base
    absorbed = Candidate(form, budget)
    if absorbed.looseness(end) > 1.5 * base.looseness(end):
        return base
    scheduler.use(absorbed.workshops())
    return absorbed


def _invert(scheduler: Scheduler, base: Candidate, budget: Budget) -> None:
    if not (end := scheduler.widest()):
        return
    kept: Cut = {}
    least, dearest = base.looseness(end), DEARER * base.for_bounds.operations + 10_000
    for _, cut in zip(range(MOST_TRIALS), cuts(base.form.problem), strict=False):
        if cut.keys() <= kept.keys():
            continue
        trial = Candidate(invert(base.form, kept | cut, budget), budget)
        looseness = trial.looseness(end) if trial.for_bounds.operations < dearest else math.inf
        if looseness < TIGHTER * least:
            kept, least = kept | cut, looseness
            scheduler.use(trial.workshops())
        if not scheduler.run(trial.edit_work + 10 * base.for_bounds.operations):
            return
