"""The bounds that two sweeps give on every variable of a credal network."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from credal._budget import Budget, OutOfMemory, OutOfTime
from credal.arrays import Floats, offsets
from credal.errors import LimitExceeded
from credal.inference.bounds import Bounds
from credal.inference.limits import DEFAULT_TIME_LIMIT, start_clock
from credal.inference.query import bounds_of
from credal.inference.question import Question
from credal.inference.rewriting import Rewritten, to_tables
from credal.inference.witnesses import CENTRE, SIDES, Witnesses
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.junction import all_bounds
from credal.solver.problem.objectives import EveryState
from credal.solver.problem.packing import pack
from credal.solver.solve import Settings
from credal.solver.statistics import Status
from credal.tolerances import EXACT, FINEST_TOLERANCE


class Swept:
    """Each variable's ends. Where they are not settled, the inner ones are the centre's."""

    def __init__(self, question: Question, ends: Floats, settings: Settings) -> None:
        self._question, self._ends, self._statistics = question, ends, settings.statistics
        self._starts = offsets([len(node.states) for node in question.net])
        tolerance = min(max(settings.tolerance, FINEST_TOLERANCE), EXACT)
        lower, low, high, upper, _ = ends[:, : self._starts[-1]]
        is_close = (low - lower <= tolerance * low) & (upper - high <= tolerance * upper)
        self.is_settled = np.logical_and.reduceat(is_close, self._starts[:-1])

    @property
    def settled_gap(self) -> float:
        """The widest gap of the variables that are settled."""
        lower, low, high, upper, _ = self._ends[:, : self._starts[-1]]
        gaps = np.maximum.reduceat(np.maximum(low - lower, upper - high), self._starts[:-1])
        return float(gaps.max(where=self.is_settled, initial=0))

    @classmethod
    def first(cls, question: Question, settings: Settings) -> "Swept | None":
        """Sweep with the boxes that are exact. None if the messages are too large."""
        ends = _sweep(question, settings, False, settings.with_time(1).budget)
        return None if ends is None else cls(question, ends, settings)

    def tightened(self, settings: Settings) -> "Swept":
        """After a sweep with all boxes, if it ends in time."""
        budget = settings.with_time(parameters.SWEEP_SHARE).budget
        if (ends := _sweep(self._question, settings, True, budget)) is None:
            return self
        old = self._ends
        ends[:2] = np.maximum(old[0], ends[0]), np.minimum(old[1], ends[1])
        ends[2:4] = np.maximum(old[2], ends[2]), np.minimum(old[3], ends[3])
        return Swept(self._question, ends, settings)

    def _own(self, variable: int) -> Floats:
        return self._ends[:, self._starts[variable] : self._starts[variable + 1]]

    def objectives(self, variable: int) -> EveryState:
        """Those of a variable's own query, which start from its outer bounds."""
        own = self._own(variable)
        return _Bounded(np.concatenate([own[0], -own[3]]))

    def bounds(self, variable: int, status: Status = Status.TIME_LIMIT) -> Bounds:
        """One variable's result, with this status if it is not settled."""
        question, own = self._question._replace(targets=(variable,)), self._own(variable)
        if self.is_settled[variable]:
            recomputed = _Recomputed(question, own[1:3])
            return Bounds.of_ends(question, own[:4], recomputed, Status.CONVERGED, self._statistics)
        centre = Witnesses(Rewritten(question).then(to_tables), CENTRE)
        return Bounds.of_ends(question, own[[0, 4, 4, 3]], centre, status, self._statistics)


def _sweep(
    question: Question, settings: Settings, is_thorough: bool, budget: Budget
) -> Floats | None:
    model, ends = to_tables(question).question.net.derived(pack), None
    with suppress(OutOfMemory, OutOfTime):
        ends = all_bounds(model, question.allowed, is_thorough, budget, settings.statistics)
    if ends is not None and question.net.shared:  # of its members, only the centre is surely tied
        ends[1:3] = ends[4]
    return ends


class _Bounded(EveryState):
    def __init__(self, floors: Floats) -> None:
        super().__init__(len(floors) // 2)
        self._floors = floors

    def ranges(self) -> tuple[Floats, Floats]:
        floors, ceilings = super().ranges()
        return np.maximum(floors, self._floors), ceilings


class _Recomputed(NamedTuple):
    """A witness is as large as the network, so it is found when it is asked for."""

    question: Question
    inner: Floats
    members: bool = True
    size: int = 0

    def network(self, position: int, side: str) -> Network:
        patience = DEFAULT_TIME_LIMIT + len(self.question.net) / 100
        found = bounds_of(self.question, start_clock(time_limit=patience))
        witness = found._witnesses.network(position, side)
        attained = (found.inner_lower, found.inner_upper)[SIDES.index(side)][position]
        if abs(attained - self.inner[SIDES.index(side), position]) > 2 * EXACT * attained:
            raise LimitExceeded("the witness was not found in time; `query` takes a longer limit")
        return witness
