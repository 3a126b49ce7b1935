"""From a checked question to a result, through the rewrites and the solver."""

import copy
import math
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from credal._budget import Budget, OutOfMemory, OutOfTime
from credal.errors import Interrupted
from credal.inference.bounds import Bounds
from credal.inference.encoding import encode, suits_diagrams
from credal.inference.limits import Progress
from credal.inference.question import Question
from credal.inference.rewriting import Rewritten, expand_canonical, to_tables
from credal.inference.witnesses import CENTRE, Solved, Witnesses
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.diagrams.search import DiagramSearch
from credal.solver.elimination.cache import TableCache
from credal.solver.problem.objectives import EveryState, Objectives
from credal.solver.problem.packing import pack
from credal.solver.search.state import SearchState
from credal.solver.solve import (
    Settings,
    Task,
    is_narrow,
    precise_posterior,
    run_search,
    solve,
    ticker,
)
from credal.solver.statistics import NoMember, Statistics, Status

_Result = TypeVar("_Result")


def answer(
    asked: Question | Rewritten,
    objectives: Objectives,
    settings: Settings,
    make: Callable[[Solved], _Result],
    progress: Progress | None = None,
) -> _Result:
    """The result that `make` builds from the solver's brackets."""
    rewritten = Rewritten(asked) if isinstance(asked, Question) else asked
    report = progress and (lambda now: progress(make(now)))
    solver = _by_diagrams if suits_diagrams(rewritten.question) else _by_tables
    try:
        solved = solver(rewritten, objectives, settings, report)
    except NoMember:
        raise rewritten.question.impossible() from None
    if solved.brackets.status is Status.INTERRUPTED:
        raise Interrupted(make(solved))
    return make(solved)


def _by_tables(
    asked: Rewritten, objectives: Objectives, settings: Settings, report: Progress | None
) -> Solved:
    rewritten = asked.then(to_tables)
    told = report and (lambda now: report(Solved(now, rewritten)))
    return Solved(solve(_task(rewritten.question), objectives, settings, told), rewritten)


def _by_diagrams(
    asked: Rewritten, objectives: Objectives, settings: Settings, report: Progress | None
) -> Solved:
    """If shared trees do not soon close the gap, the general solver may have a turn."""
    budget, encoding = settings.budget, encode(asked.question)
    brackets = SearchState(copy.copy(objectives), settings.tolerance, budget, Statistics())
    tried = [Solved(brackets, asked, encoding)]

    def tell(now: Solved) -> None:
        if report:
            report(min([*tried, now], key=_gap))

    def search() -> Status:
        problem = encoding.problem
        tick = ticker(brackets, report and (lambda _: tell(tried[0])))
        trees = DiagramSearch(
            problem, problem.compiled(budget), brackets, settings.work_limit, tick
        )
        status = trees.run(parameters.FIRST_TRY)
        if status is not Status.CONVERGED and suits_elimination(asked.question, settings):
            own = settings.with_time(parameters.GENERAL_SHARE)._replace(statistics=Statistics())
            tried.append(_by_tables(asked, objectives, own, report and tell))
            if (other := tried[-1].brackets.status) in (Status.CONVERGED, Status.INTERRUPTED):
                return other
        return trees.run(math.inf) if status is Status.RUNNING else status

    run_search(brackets, search)
    best = min(tried[::-1], key=_gap)
    if best.brackets.status.is_time_limit or brackets.status is Status.INTERRUPTED:
        best.brackets.stop(
            best.brackets.status if brackets.status.is_time_limit else brackets.status
        )
    for solved in tried:
        settings.statistics.add(solved.brackets.statistics, solved is best)
    best.brackets.statistics = settings.statistics
    return best


def _gap(solved: Solved) -> tuple[bool, bool, float]:
    brackets = solved.brackets
    gap = float((brackets.inner - brackets.outer).max())
    return brackets.status is not Status.CONVERGED, not brackets.members, gap


def suits_elimination(question: Question, settings: Settings, kept: Sequence[int] = ()) -> bool:
    """Whether the general solver can evaluate a member quickly, once the gates are chains.

    Variables that are `kept` count although they have no bearing on the question.
    """
    with suppress(OutOfMemory):
        return is_narrow(_task(to_tables(question).question), tuple(kept), settings.budget)
    return False


def precise_bounds(question: Question, states: int, settings: Settings) -> Bounds | None:
    """The answer in a precise network, at less than half the fixed cost.

    None at a limit, or if it is one for shared trees.
    """
    if suits_diagrams(question):
        return None
    rewritten = expand_canonical(question)
    try:
        posterior = precise_posterior(_task(rewritten.question), states, settings)
    except NoMember:
        raise question.impossible() from None
    except (OutOfTime, OutOfMemory, MemoryError):
        return None
    except KeyboardInterrupt as error:
        traceback.clear_frames(error.__traceback__)  # they hold the tables
        bounds = vacuous_bounds(question, Status.INTERRUPTED, settings.budget, settings.statistics)
        raise Interrupted(bounds) from None
    centre = Witnesses(Rewritten(question), CENTRE)
    return Bounds.of_ends(question, [posterior] * 4, centre, Status.CONVERGED, settings.statistics)


def vacuous_bounds(
    question: Question, status: Status, budget: Budget, statistics: Statistics
) -> Bounds:
    """The answer to a question that was stopped before any work on it."""
    brackets = SearchState(EveryState(math.prod(question.shape)), 0, budget, statistics)
    brackets.stop(status)
    return Bounds(question, Solved(brackets, Rewritten(question)))


def _task(question: Question) -> Task:
    net, targets, _, allowed, _ = question
    return Task(net.derived(pack), targets, allowed, net.derived(_new_cache))


def _new_cache(_: Network) -> TableCache:
    return TableCache()
