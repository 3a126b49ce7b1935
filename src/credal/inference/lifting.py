"""Branch and bound on boxes of shared parameters, each bounded by the untied answer within it."""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from credal._budget import OutOfTime
from credal.arrays import Floats
from credal.inference.narrowing import Narrowing, commonest
from credal.solver import parameters
from credal.solver.numerics._real import Number
from credal.solver.problem.objectives import Functions
from credal.solver.search.state import End
from credal.solver.solve import Settings
from credal.solver.statistics import NoMember, Statistics, Status
from credal.solver.ties.affine_search import Points
from credal.solver.ties.coordinates import Coordinates
from credal.tolerances import THINNEST_SPLIT


class _Box(NamedTuple):
    floor: float
    turn: int
    exact_floor: Number
    sets: dict[str, Coordinates]
    work: float  # for its bound


class _One(Functions):
    """One end's function, with a floor that is known."""

    def __init__(self, end: End) -> None:
        super().__init__(end.values[None])
        self.is_sign_enough = end.is_sign_enough

    def ranges(self) -> tuple[Floats, Floats]:
        return np.minimum(self._lines.min(1), 0), np.maximum(self._lines.max(1), 0)

    def at(self, posterior: Floats) -> tuple[Floats, Floats] | None:
        return super().at(posterior) if self._lines.min() < 0 < self._lines.max() else None


class Lifting:
    """Its gap falls only in proportion to the boxes, but it takes any network."""

    phase, share = "parameter lifting", 1.0

    def __init__(
        self, narrowing: Narrowing, sets: dict[str, Coordinates], settings: Settings
    ) -> None:
        self._narrowing, self._sets, self._settings = narrowing, sets, settings
        self._heaps: dict[int, list[_Box]] = {}
        self._closed: dict[int, Number] = {}  # the least floor of the boxes that are no longer open
        self._turns = itertools.count(0, -1)

    def turn_work(self, _offered: float) -> float:
        """About what one box takes."""
        return self._narrowing.work

    def advance(self, end: End, work: float) -> tuple[Number | None, Points | None, int, bool]:
        """Bound one box. A floor, a point to try, one, and whether more work could help."""
        whole = _Box(float(end.outer), 0, end.outer, self._sets, parameters.QUICK_SOLVE)
        heap = self._heaps.setdefault(end.index, [whole])
        points = self._branch(end, heapq.heappop(heap), heap)
        # Floors that are too small for a float are in no order on the heap.
        lowest = heap if heap and abs(heap[0].floor) < 1e-300 else heap[:1]
        floors = [box.exact_floor for box in lowest] + [self._closed.get(end.index, end.inner)]
        return min(floors), points, 1, bool(heap)

    def _branch(self, end: End, box: _Box, heap: list[_Box]) -> Points | None:
        if box.exact_floor >= end.goal:
            return self._close(end, box.exact_floor)
        settings = self._settings.with_time(1)._replace(
            work_limit=box.work, tolerance=end.tolerance / 4, statistics=Statistics()
        )
        rows = {name: own.rows for name, own in box.sets.items() if own is not self._sets[name]}
        try:
            solved = self._narrowing.solve(rows, _One(end), settings)
        except NoMember:
            return None
        check_stop(solved.brackets.status)
        found = solved.brackets.peek(0)
        if (floor := max(box.exact_floor, found.outer)) >= end.goal or not solved.brackets.members:
            return self._close(end, floor)
        points, conflicts = Points(), dict.fromkeys(box.sets, 0)
        for name, taken in self._narrowing.taken(solved, 0, list(box.sets)).items():
            own = box.sets[name]
            point, conflicts[name] = commonest(taken, own.centre)
            if own.is_exact:  # rows that disagree point to an optimum between them
                points[name] = taken.mean(0) if conflicts[name] and box.turn % 2 else point
        name = max(box.sets, key=lambda own: (conflicts[own] + 0.01) * box.sets[own].width)
        parts = [box.sets]
        if found.gap > end.inner - found.inner and solved.brackets.status is Status.WORK_LIMIT:
            box = box._replace(work=4 * box.work)
        elif box.sets[name].width < THINNEST_SPLIT:
            self._close(end, floor)
            return points
        else:
            parts = [box.sets | {name: half} for half in box.sets[name].halves()]
        for sets in parts:
            heapq.heappush(heap, _Box(float(floor), next(self._turns), floor, sets, box.work))
        return points if found.inner < end.goal else None

    def _close(self, end: End, floor: Number) -> Points | None:
        self._closed[end.index] = min(self._closed.get(end.index, floor), floor)
        return None


def check_stop(status: Status) -> None:
    """Pass on a limit or a Ctrl-C that ended a part of the work."""
    if status is Status.INTERRUPTED:
        raise KeyboardInterrupt
    if status.is_time_limit:
        raise OutOfTime("the time limit was reached")
