"""Choosing the formulation in which to search. Each change is tried once it can pay for itself."""

import itertools
import math
from contextlib import suppress

from credal._budget import Budget, OutOfMemory
from credal.solver._plan import Plan
from credal.solver.absorption import absorb
from credal.solver.candidate import Candidate
from credal.solver.coarse import relax_by_tables, relax_by_trees
from credal.solver.formulation import Formulation
from credal.solver.inversion import Cut, cuts, invert
from credal.solver.planning import best_plan
from credal.solver.scheduler import Scheduler

SLOW_PASS = 100_000_000  # operations; coarser passes go first, in case the time is short
FIRST_SEARCH = 1_000_000  # work
SECOND_SEARCH = 10_000_000
MOST_TRIALS = 40
LOOSER = 1.3  # cones make branching so much easier that they may multiply the looseness by this
TIGHTER = 0.7  # an inversion must cut the looseness to this share
DEARER = 5  # and may multiply the work of a pass by this


def narrow(
    scheduler: Scheduler, base: Formulation, for_members: Plan | None, budget: Budget
) -> bool:
    """Work until no job is left. Returns whether there was room to search."""
    if for_members is None:
        full = best_plan(base.problem, budget, 100, True)
        if not relax_by_tables(scheduler, base, None, full, budget):
            relax_by_trees(scheduler, base, full, False, budget)
        return False
    best = Candidate(base, budget, for_members)
    if best.for_bounds.operations > SLOW_PASS or not scheduler.use(best.setups()):
        if not relax_by_tables(scheduler, base, for_members, best.for_bounds, budget):
            relax_by_trees(scheduler, base, best.for_bounds, True, budget)
            return False
        if not scheduler.use(best.setups(is_relaxed=True)):
            return False
    if scheduler.run(FIRST_SEARCH + best.edit_work) and base.problem.is_conditional:
        with suppress(OutOfMemory):  # the formulation in use is still good
            best = _absorbed(scheduler, best, budget)
        if scheduler.run(SECOND_SEARCH):
            _invert(scheduler, best, budget)
    scheduler.run()
    return scheduler.can_search


def _switch(scheduler: Scheduler, old: Candidate, new: Candidate) -> Candidate:
    if scheduler.use(new.setups()):
        return new
    scheduler.use(old.setups())
    return old


def _absorbed(scheduler: Scheduler, base: Candidate, budget: Budget) -> Candidate:
    end = scheduler.widest()
    if not end or not (form := absorb(base.form, budget)):
        return base
    absorbed = Candidate(form, budget)
    if absorbed.looseness(end) > LOOSER * base.looseness(end):
        return base
    return _switch(scheduler, base, absorbed)


def _invert(scheduler: Scheduler, base: Candidate, budget: Budget) -> None:
    if not (end := scheduler.widest()):
        return
    kept: Cut = {}
    best, least, dearest = base, math.nan, DEARER * base.for_bounds.operations + 10_000
    for cut in itertools.islice(cuts(base.form.problem), MOST_TRIALS):
        if cut.keys() <= kept.keys():
            continue
        before = budget.work
        try:
            least = base.looseness(end) if math.isnan(least) else least
            trial = Candidate(invert(base.form, kept | cut, budget), budget, uses=20)
            looseness = trial.looseness(end) if trial.for_bounds.operations < dearest else math.inf
        except OutOfMemory:
            return
        if looseness < TIGHTER * least and (best := _switch(scheduler, best, trial)) is trial:
            kept, least = kept | cut, looseness
        if not scheduler.run(trial.edit_work + 5 * (budget.work - before)):
            return
