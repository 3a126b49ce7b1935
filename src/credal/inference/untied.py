"""Brackets when each row is chosen apart from the others: by shared trees, or by tables."""

import copy
import math
from collections.abc import Sequence
from contextlib import suppress

from credal._budget import OutOfMemory, OutOfTime
from credal.inference.encoding import encode, has_deep_tables, suits_diagrams
from credal.inference.limits import Progress
from credal.inference.question import Question
from credal.inference.rewriting import Rewritten, to_tables
from credal.inference.witnesses import Solved
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.diagrams.compiled import Compiled
from credal.solver.diagrams.search import CircuitProblem, DiagramSearch
from credal.solver.elimination.cache import TableCache
from credal.solver.problem.objectives import Objectives
from credal.solver.problem.packing import pack
from credal.solver.search.state import SearchState
from credal.solver.solve import (
    Settings,
    Task,
    is_narrow,
    run_search,
    solve,
    ticker,
)
from credal.solver.statistics import Statistics, Status


def solve_untied(
    asked: Rewritten, objectives: Objectives, settings: Settings, report: Progress | None = None
) -> Solved:
    """`report` gets the `Solved` so far. Raises `NoMember` if the evidence is impossible."""
    if suits_diagrams(question := asked.question):
        with suppress(OutOfTime):
            if has_deep_tables(question) and suits_elimination(question, settings):
                return _by_tables(asked, objectives, settings, report)
        return _by_diagrams(asked, objectives, settings, report)
    return _by_tables(asked, objectives, settings, report)


def _by_tables(
    asked: Rewritten, objectives: Objectives, settings: Settings, report: Progress | None
) -> Solved:
    rewritten = asked.then(to_tables)
    told = report and (lambda now: report(Solved(now, rewritten)))
    return Solved(solve(task_of(rewritten.question), objectives, settings, told), rewritten)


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
        compiled = problem.compiled(budget)
        tried[0] = tried[0]._replace(compiled=compiled)
        trees = DiagramSearch(problem, compiled, brackets, settings.work_limit, tick)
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
        return is_narrow(task_of(to_tables(question).question), tuple(kept), settings.budget)
    return False


def solve_again(
    problem: CircuitProblem, compiled: Compiled, objectives: Objectives, settings: Settings
) -> SearchState:
    """On finished trees, with other ranges. Their budget holds, and the settings' work limit."""
    brackets = SearchState(objectives, settings.tolerance, compiled.budget, settings.statistics)
    trees = DiagramSearch(problem, compiled, brackets, settings.work_limit, compiled.budget.check)
    return run_search(brackets, lambda: trees.run(math.inf))


def task_of(question: Question) -> Task:
    """A question on tables, as the solver takes it."""
    net, targets, allowed = question.net, question.targets, question.allowed
    return Task(net.derived(pack), targets, allowed, net.derived(_new_cache))


def _new_cache(_: Network) -> TableCache:
    return TableCache()
