"""One solution for all the cases of a batch that presolve reduces to the same problem.

Only the evidence that bears on the target decides an answer, so most cases differ in nothing else.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from credal.errors import LimitExceeded
from credal.inference.bounds import Bounds
from credal.inference.encoding import suits_diagrams
from credal.inference.limits import Limits, start_clock
from credal.inference.query import bounds_of
from credal.inference.question import Evidence, Question, Target, parse_question
from credal.inference.rewriting import to_tables
from credal.inference.witnesses import Witnesses
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.elimination.cache import Cache
from credal.solver.problem._presolve import Presolve
from credal.solver.problem.packing import pack
from credal.solver.solve import Settings, is_rest_possible
from credal.solver.statistics import Statistics, Status

_Answer = TypeVar("_Answer")
Solver = Callable[[Question, Settings], tuple[_Answer, int]]  # gives an answer, and its bytes


def shared_answer(
    solver: Solver[_Answer], question: Question, settings: Settings, limits: Limits
) -> _Answer:
    """A solver's answer to this question, or to an equal problem under the same limits.

    An answer must not refer to its question. The settings' statistics are filled in either way.
    """
    if not _may_share(question):
        return solver(question, settings)[0]
    cache, statistics = question.net.derived(_new_cache), settings.statistics
    key: Hashable = None
    try:
        net, targets, joint, allowed = to_tables(question).question[:4]
        presolve = Presolve(net.derived(pack), targets, allowed, settings.budget)
        if not presolve.is_impossible:
            signature = presolve.signature()
            key = solver, signature, joint, *limits.items()
            if (known := cache.get(key)) and is_rest_possible(presolve, settings.budget):
                _copy_outcome(known[1], statistics)
                statistics.lap("presolve")
                answer: _Answer = known[0]
                return answer
        del presolve
    except LimitExceeded:  # the solver knows what to answer at a limit
        key = None
    answer, size = solver(question, settings)
    if key and statistics.status not in (Status.TIME_LIMIT_NO_MEMBER, Status.INTERRUPTED):
        _copy_outcome(statistics, kept := Statistics())
        cache.put(key, (answer, kept), size + len(signature) + parameters.SHARED_ANSWER_BYTES)
    return answer


def shared_query(net: Network, target: Target, evidence: Evidence | None, limits: Limits) -> Bounds:
    """As `query`. The title and the witnesses are this case's own."""
    settings, question = start_clock(**limits), parse_question(net, target, evidence)
    if not _may_share(question):
        return bounds_of(question, settings)
    fields, *members = shared_answer(_bare_bounds, question, settings, limits)
    bounds = Bounds.__new__(Bounds)
    vars(bounds).update(fields)
    bounds._question, bounds.statistics = question, settings.statistics
    bounds._witnesses = Witnesses(to_tables(question), *members)
    return bounds


def _may_share(question: Question) -> bool:
    """Presolve knows neither shared trees nor shared rows."""
    net = question.net
    return not suits_diagrams(question) and (net.is_precise or not net.shared)


def _bare_bounds(question: Question, settings: Settings) -> tuple[tuple[Any, ...], int]:
    bounds = bounds_of(question, settings)
    own = ("_question", "_witnesses", "statistics")
    fields = {name: value for name, value in vars(bounds).items() if name not in own}
    return (fields, *bounds._witnesses[1:]), bounds._witnesses.size + 64 * len(bounds)


def _copy_outcome(source: Statistics, to: Statistics) -> None:
    """The sizes and the gap, but not the work, which only the first case did."""
    to.note_size(source.variables, source.imprecise_rows, source.width)
    to.note_gap(source._gap, source.binding, source.status)


def _new_cache(_: Network) -> Cache[Any]:
    return Cache()
