"""The one solver: the least posterior expectations of some functions, as brackets."""

import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from credal._budget import Budget, OutOfMemory, OutOfTime
from credal.arrays import Floats
from credal.errors import LimitExceeded
from credal.solver import parameters
from credal.solver.elimination._bucket_tree import BucketTree
from credal.solver.elimination._caching import evaluate_with
from credal.solver.elimination._elimination import Elimination
from credal.solver.elimination._orders import greedy_order
from credal.solver.elimination._recursion import plan_recursion
from credal.solver.elimination.cache import TableCache
from credal.solver.elimination.planning import best_plan
from credal.solver.problem._model import Model
from credal.solver.problem._presolve import Presolve
from credal.solver.problem._problem import Problem
from credal.solver.problem.formulation import Formulation
from credal.solver.problem.objectives import Objectives
from credal.solver.search.recursion import recurse, suits
from credal.solver.search.state import SearchState
from credal.solver.statistics import NoMember, Statistics, Status
from credal.solver.strategy.driver import narrow
from credal.solver.strategy.scheduler import Scheduler, WorkLimitReached


class Task(NamedTuple):
    """With no `targets`, the one cell's weight is the probability of the evidence itself."""

    model: Model
    targets: tuple[int, ...]
    allowed: dict[int, tuple[int, ...]]
    cache: TableCache


class Settings(NamedTuple):
    """How hard to try. Limits of time and memory are in the budget."""

    budget: Budget
    tolerance: float
    threads: int | None
    work_limit: float
    statistics: Statistics  # of the whole call

    def with_time(self, share: float) -> "Settings":
        """The same, on a new budget that has a share of the time left."""
        clock = self.budget
        return self._replace(budget=Budget(share * clock.seconds_left, clock.memory_left))

    def hold(self, size: float, what: str) -> None:
        """Count the bytes of a call's own arrays, or refuse the call if they cannot fit."""
        if (counted := int(size) - parameters.UNCOUNTED_BYTES) > self.budget.memory_left:
            raise LimitExceeded(f"{what} need a memory_limit of {size:,.0f} bytes or more")
        self.budget.claim(max(counted, 0))


def solve(
    task: Task,
    objectives: Objectives,
    settings: Settings,
    report: Callable[[SearchState], object] | None = None,
) -> SearchState:
    """Narrow the brackets until the tolerance or a limit is reached, or Ctrl-C is pressed."""
    brackets = SearchState(objectives, settings.tolerance, settings.budget, settings.statistics)
    return run_search(brackets, lambda: _fill(brackets, task, settings, report))


def run_search(brackets: SearchState, search: Callable[[], Status]) -> SearchState:
    """The brackets, once a search has returned, met a limit or been interrupted."""
    brackets.statistics.problems += 1
    try:
        try:
            status = search()
        except BaseException as error:
            # An error from a thread is in a cycle with its frames, which hold the tables.
            traceback.clear_frames(error.__traceback__)
            raise
    except OutOfTime:
        status = Status.TIME_LIMIT if brackets.members else Status.TIME_LIMIT_NO_MEMBER
    except (OutOfMemory, MemoryError):
        status = Status.MEMORY_LIMIT if brackets.members else Status.MEMORY_LIMIT_NO_MEMBER
    except WorkLimitReached:
        status = Status.WORK_LIMIT
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    brackets.statistics.lap("other")
    brackets.stop(status)
    return brackets


def precise_posterior(task: Task, count: int, settings: Settings) -> Floats:
    """The probability of each cell in a precise model. With no brackets, it raises at a limit."""
    presolve = Presolve(task.model, task.targets, task.allowed, settings.budget)
    if presolve.is_impossible:
        raise NoMember
    problem, statistics = Problem(presolve, settings.budget), settings.statistics
    posterior = live = _solve_centre(presolve, problem, task.cache, settings)[3]
    if len(live) < count:
        posterior = np.zeros(count)
        posterior[problem.cells] = live
    statistics.problems += 1
    statistics.note_gap(0.0, "elimination", Status.CONVERGED)
    statistics.lap("elimination")
    return posterior


def is_narrow(task: Task, kept: tuple[int, ...], budget: Budget) -> bool:
    """Whether one member is cheap to evaluate by elimination."""
    presolve = Presolve(task.model, task.targets, task.allowed, budget, kept)
    if presolve.is_impossible:
        return True
    problem, cap = Problem(presolve, budget), parameters.NARROW_ELIMINATION
    return any(
        greedy_order(problem, False, (), seed, budget, None, cap)[1] < cap for seed in range(3)
    )


def available_threads() -> int:
    """The number of cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_rest_possible(presolve: Presolve, budget: Budget) -> bool:
    """Whether the evidence can occur in the parts that have no bearing on the targets."""
    if not presolve.has_doubts:
        return True
    doubts = Problem(presolve, budget, True)
    return bool(Elimination(best_plan(doubts, budget, 1), budget).solve(doubts.centre)[0])


def _fill(
    brackets: SearchState,
    task: Task,
    settings: Settings,
    report: Callable[[SearchState], object] | None,
) -> Status:
    budget = settings.budget
    presolve = Presolve(task.model, task.targets, task.allowed, budget)
    if presolve.is_impossible:
        raise NoMember
    is_by_cell = brackets.objectives.is_by_cell
    recursion = None if presolve.has_doubts else plan_recursion(presolve, budget, is_by_cell)
    if recursion and suits(recursion, brackets, settings.work_limit):
        recurse(brackets, recursion, ticker(brackets, report), budget)
        return Status.CONVERGED
    problem = Problem(presolve, budget)
    brackets.keep(problem)
    settings.statistics.note_size(problem.node_count, problem.imprecise_rows, 0)
    plan = None
    with suppress(OutOfMemory):  # outer bounds need no member
        plan = _enter_centre(brackets, presolve, problem, task, settings)
    if plan and problem.is_precise:
        brackets.close()
        return Status.CONVERGED
    threads = settings.threads or available_threads()
    scheduler = Scheduler(brackets, threads, settings.work_limit, ticker(brackets, report), budget)
    try:
        had_room = narrow(scheduler, Formulation(problem), plan, budget)
        if not plan:
            return Status.MEMORY_LIMIT_NO_MEMBER
        if scheduler.widest() is None:
            return Status.CONVERGED
    finally:
        scheduler.close()
    return Status.PRECISION_LIMIT if had_room else Status.MEMORY_LIMIT


def _enter_centre(
    brackets: SearchState, presolve: Presolve, problem: Problem, task: Task, settings: Settings
) -> BucketTree:
    plan, elimination, centre, posterior = _solve_centre(presolve, problem, task.cache, settings)
    brackets.start(centre, posterior, elimination.expectation)
    settings.statistics.lap("elimination")
    return plan


def _solve_centre(
    presolve: Presolve, problem: Problem, cache: TableCache, settings: Settings
) -> tuple[BucketTree, Elimination, Floats, Floats]:
    """The centre gives mass to all that any member does, so it alone decides what is possible."""
    budget, statistics = settings.budget, settings.statistics
    statistics.lap("presolve")
    if not is_rest_possible(presolve, budget):
        raise NoMember
    plan = best_plan(problem, budget, 1 if problem.is_precise else 30)
    statistics.note_size(problem.node_count, 0, plan.width)
    statistics.lap("planning")
    elimination, centre = Elimination(plan, budget), problem.centre
    if (
        problem.is_precise
        and plan.operations > parameters.WORTH_CACHING
        and budget.memory_left > parameters.CACHE_BYTES
    ):
        evaluate_with(elimination, cache)
    posterior = elimination.solve(centre)[1]
    if posterior is None:
        raise NoMember
    return plan, elimination, centre, posterior


def ticker(
    brackets: SearchState, report: Callable[[SearchState], object] | None
) -> Callable[[], None]:
    """A function to call often, which reports now and then."""
    due = time.monotonic() + parameters.SECONDS_BETWEEN_REPORTS

    def tick() -> None:
        nonlocal due
        if report and time.monotonic() > due:
            report(brackets)
            due = time.monotonic() + parameters.SECONDS_BETWEEN_REPORTS

    return tick
