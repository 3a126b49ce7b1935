"""From a checked question to a result, through the rewrites and the solver."""

import math
import traceback
from collections.abc import Callable
from typing import TypeVar

from credal._budget import Budget, OutOfMemory, OutOfTime
from credal.errors import Interrupted
from credal.inference.bounds import Bounds
from credal.inference.encoding import suits_diagrams
from credal.inference.limits import Progress
from credal.inference.question import Question
from credal.inference.rewriting import Rewritten, choose_tables, expand_canonical
from credal.inference.tied import solve_tied
from credal.inference.untied import solve_untied, task_of
from credal.inference.witnesses import CENTRE, Solved, Witnesses
from credal.solver.problem.objectives import EveryState, Objectives
from credal.solver.search.state import SearchState
from credal.solver.solve import (
    Settings,
    precise_posterior,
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
    rewritten = rewritten.then(choose_tables)
    solver = solve_tied if rewritten.question.net.shared else solve_untied
    try:
        solved = solver(rewritten, objectives, settings, report)
    except NoMember:
        raise rewritten.question.impossible() from None
    if solved.brackets.status is Status.INTERRUPTED:
        raise Interrupted(make(solved))
    return make(solved)


def precise_bounds(question: Question, states: int, settings: Settings) -> Bounds | None:
    """The answer in a precise network, at less than half the fixed cost.

    None at a limit, or if it is one for shared trees.
    """
    if suits_diagrams(question):
        return None
    rewritten = expand_canonical(question)
    try:
        posterior = precise_posterior(task_of(rewritten.question), states, settings)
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
