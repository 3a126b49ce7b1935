"""Branch and bound on affine forms, where the parameters are few and the tables small."""

import math
from collections.abc import Mapping

import numpy as np

from credal._budget import Budget
from credal.arrays import Floats
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.elimination.planning import best_plan
from credal.solver.numerics._real import Number
from credal.solver.problem._presolve import Presolve
from credal.solver.problem._problem import Problem
from credal.solver.search.state import End
from credal.solver.ties._affine import AffineForms
from credal.solver.ties._box_search import BoxSearch
from credal.solver.ties.coordinates import Coordinates

Points = dict[str, Floats]  # a distribution for each shared name
_LOG_UNIT = 512 * math.log(2)  # of a Number's exponent
_LARGEST_LOG = 1e15


class AffineSearch:
    """Every imprecise row that matters is a parameter, shared or not.

    Those that are not shared are better left to lifting, so then its `share` of the work is less.
    """

    phase = "affine forms"

    def __init__(
        self,
        forms: AffineForms,
        problem: Problem,
        sets: Mapping[object, Coordinates],
        budget: Budget,
    ) -> None:
        self._forms, self._problem, self._sets, self._budget = forms, problem, sets, budget
        self.share = parameters.AFFINE_SHARES[all(isinstance(key, str) for key in sets)]
        self._searches: dict[int, BoxSearch] = {}

    @classmethod
    def of(cls, net: Network, presolve: Presolve, budget: Budget) -> "AffineSearch | None":
        """None if too many rows are free, or the tables are large. The network has only tables."""
        problem, keys = Problem(presolve, budget), dict[object, int]()
        sets, rows, free = dict[object, Coordinates](), dict[tuple[int, int], int](), 0
        for variable, row in problem.imprecise_sources():
            own = net.nodes[variable].rows
            if (key := own.ties.get(row, (variable, row))) not in keys:
                keys[key], sets[key] = len(keys), Coordinates.of(own, row)
                if row not in own.ties and len(live := problem.live_states(variable)) == 1:
                    sets[key] = Coordinates.of_entry(own, row, live[0])
                free += (len(sets[key].points) - 1) * (row not in own.ties)
                if free > parameters.MOST_FREE_AXES:
                    return None
            rows[variable, row] = keys[key]
        axes = sum(len(own.points) - 1 for own in sets.values())
        if not 0 < axes <= parameters.MOST_AXES:
            return None
        plan = best_plan(problem, budget, parameters.BOXES_EXPECTED)
        if (
            plan.operations * axes > parameters.DEAREST_BOX
            or 16 * plan.entries * (axes + 4) > budget.memory_left
        ):
            return None
        forms = AffineForms(plan, [own[:3] for own in sets.values()], rows, budget)
        return cls(forms, problem, sets, budget)

    def turn_work(self, offered: float) -> float:
        """All that it is offered."""
        return offered

    def advance(self, end: End, work: float) -> tuple[Number | None, Points | None, int, bool]:
        """A floor, a better point, the boxes that it took, and whether more work could help."""
        values, is_ratio = end.values[self._problem.cells], self._problem.is_conditional
        if not (search := self._searches.get(end.index)):
            search = BoxSearch(self._forms, values, end.tolerance / 4, self._budget)
            self._searches[end.index] = search
        value, regions, level = search.value, search.regions, end.just_below(end.tolerance / 2)
        search.run(work, float(level) if is_ratio else values[0] * abs(level).log())
        floor = None
        if abs(search.floor) < (math.inf if is_ratio else _LARGEST_LOG):
            floor = Number(search.floor) if is_ratio else _exp(values[0] * search.floor) * values[0]
        points = self._points(search.point) if search.value < value else None
        return floor, points, search.regions - regions, not search.is_done

    def _points(self, axes: list[float]) -> Points:
        ends = np.cumsum([len(own.points) - 1 for own in self._sets.values()]).tolist()
        return {
            name: own.point(axes[end - len(own.points) + 1 : end])
            for (name, own), end in zip(self._sets.items(), ends, strict=True)
            if isinstance(name, str) and own.is_exact
        }


def _exp(logarithm: float) -> Number:
    exponent = round(logarithm / _LOG_UNIT)
    return Number(math.exp(logarithm - exponent * _LOG_UNIT), exponent)
