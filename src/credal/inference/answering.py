"""From a checked question to a result, through the rewrites and the solver."""

import math
import traceback
from collections.abc import Callable
from typing import TypeVar

from credal._budget import Budget, OutOfMemory, OutOfTime
from credal.errors import Interrupted
from credal.inference.bounds import Bounds
from credal.inference.limits import Progress
from credal.inference.question import Question
from credal.inference.rewriting import Rewritten, expand_canonical, to_tables
from credal.inference.witnesses import CENTRE, Solved, Witnesses
from credal.model.network import Network
from credal.solver.elimination.cache import TableCache
from credal.solver.problem.objectives import EveryState, Objectives
from credal.solver.problem.packing import pack
from credal.solver.search.state import SearchState
from credal.solver.solve import Settings, Task, precise_posterior, solve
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
    rewritten = (Rewritten(asked) if isinstance(asked, Question) else asked).then(to_tables)
    task = _task(rewritten.question)
    report = progress and (lambda now: progress(make(Solved(now, rewritten))))
    try:
        solved = Solved(solve(task, objectives, settings, report), rewritten)
    except NoMember:
        raise rewritten.question.impossible() from None
    if solved.brackets.status is Status.INTERRUPTED:
        raise Interrupted(make(solved))
    return make(solved)


def precise_bounds(question: Question, states: int, settings: Settings) -> Bounds | None:
    """The answer in a precise network, at less than half the fixed cost; or None at a limit."""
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
    net, targets, _, allowed = question
    return Task(net.derived(pack), targets, allowed, net.derived(_new_cache))


def _new_cache(_: Network) -> TableCache:
    return TableCache()
