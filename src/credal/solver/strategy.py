"""Choosing the formulation in which to search. Each change is tried once it can pay for itself."""

from contextlib import suppress

from credal._budget import Budget, OutOfMemory
from credal.solver._plan import Plan
from credal.solver.absorption import absorb
from credal.solver.candidate import Candidate
from credal.solver.coarse import relax_by_tables, relax_by_trees
from credal.solver.formulation import Formulation
from credal.solver.planning import best_plan
from credal.solver.refinement import Refiner
from credal.solver.scheduler import Scheduler

SLOW_PASS = 100_000_000  # operations; coarser passes go first, in case the time is short
FIRST_SEARCH = 1_000_000  # work
SECOND_SEARCH = 10_000_000
REGRET_PASS = 30  # plain passes
REFINING = 0.5  # of the work of searching
PASSES_WANTED = 100  # that the work so far would pay for, in a dearer candidate
LOOSER = 1.3  # cones make branching so much easier that they may multiply the looseness by this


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
    if not scheduler.open():
        return True
    if _spell(scheduler, best, FIRST_SEARCH + best.edit_work) and base.problem.is_conditional:
        with suppress(OutOfMemory):  # the formulation in use is still good
            best = _absorbed(scheduler, best, budget)
        with suppress(OutOfMemory):
            _refine(scheduler, best, budget)
    scheduler.run()
    return scheduler.can_search


def _spell(scheduler: Scheduler, best: Candidate, work: float) -> bool:
    """Search for so much work, unless one step would take more. Returns whether any is left."""
    return scheduler.relax() if REGRET_PASS * best.pass_work > work else scheduler.run(work)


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
    if absorbed.looseness(end.values, end.inner) > LOOSER * base.looseness(end.values, end.inner):
        return base
    return _switch(scheduler, base, absorbed)


def _refine(scheduler: Scheduler, best: Candidate, budget: Budget) -> None:
    """Alternate ever longer spells of search with shorter ones of trying other candidates."""
    work, refiner = float(SECOND_SEARCH), None
    while _spell(scheduler, best, work) and (end := scheduler.widest()):
        refiner = refiner or Refiner(best, end, budget)
        work = max(work, REGRET_PASS * best.pass_work)
        refiner.improve(REFINING * work, scheduler.search_work / PASSES_WANTED)
        if refiner.best is not best:
            best = _switch(scheduler, best, refiner.best)
            if refiner.best is not best:
                return
        work = max(work, scheduler.search_work / 2)
