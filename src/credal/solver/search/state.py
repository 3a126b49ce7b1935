"""What is known so far: for each objective a proved floor, and a member with its value."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from credal._budget import Budget
from credal.arrays import Flags, Floats, Ints
from credal.solver import parameters
from credal.solver.numerics._real import Number
from credal.solver.problem._problem import Problem
from credal.solver.problem.objectives import Objectives
from credal.solver.search._brackets import End as End
from credal.solver.search._brackets import crossing, improve, widest_gap
from credal.solver.statistics import Statistics, Status
from credal.tolerances import (
    CROSSING,
    FINEST_TOLERANCE,
    ROUNDING_PER_NODE,
)


class Incumbent(NamedTuple):
    """A member, with one objective's value and its posterior over the live cells."""

    value: Number
    member: Floats
    posterior: Floats


class SearchState:
    """Until there are `members`, `inner` holds only a ceiling.

    `sizes` has the expectation of each function's absolute value under its member, and `rounding`
    the share of that which arithmetic may have lost.
    """

    def __init__(
        self, objectives: Objectives, tolerance: float, budget: Budget, statistics: Statistics
    ) -> None:
        self.objectives, self._budget, self.statistics = objectives, budget, statistics
        self.tolerance, self.rounding = max(tolerance, FINEST_TOLERANCE), 0.0
        self.outer, self.inner = objectives.ranges()
        self.sizes = np.zeros(len(self.inner))
        self.members: list[Floats] = []
        self.ends: dict[int, End] = {}
        self.status, self._closed_by = Status.RUNNING, "elimination"
        self.problem: Problem | None = None

    def keep(self, problem: Problem) -> None:
        """Name the problem that the members are of."""
        self.keep_cells(problem.cells, problem.node_count)
        self.problem = problem

    def keep_cells(self, cells: Ints, node_count: int) -> None:
        """Name the live cells, and the number of nodes that bear on them."""
        if self.objectives.keep(cells):
            self.outer, self.inner = self.objectives.ranges()
        self.rounding = ROUNDING_PER_NODE * node_count

    def open_flags(self) -> Flags:
        """The objectives that may need work. Floats are too coarse to judge those in `ends`."""
        return self.inner > (-np.inf if self.ends else self.outer)

    def open_ends(self) -> list[End]:
        """Those that are neither settled nor covered."""
        covered = self.covered()
        flags = self.open_flags() if covered is None else self.open_flags() & ~covered
        return [end for end in map(self.end, flags.nonzero()[0].tolist()) if not end.is_settled]

    def end(self, index: int) -> End:
        """An objective's bracket, made when first needed since a joint target has many."""
        if index not in self.ends:
            end = End(self, index)
            member = self.members[0].nbytes if self.members else 0
            self._budget.claim(parameters.END_BYTES + end.values.nbytes + member)
            self.ends[index] = end
        return self.ends[index]

    def peek(self, index: int) -> End:
        """An objective's bracket, only to be read."""
        return self.ends.get(index) or End(self, index)

    def start(self, member: Floats, posterior: Floats, value: Callable[[Floats], Number]) -> None:
        """Enter the first member. `value` gives a function's expectation under it."""
        if shared := self.objectives.at(posterior):
            self.inner, self.sizes = shared
        else:
            for index in range(len(self.inner)):
                end = self.ends[index] = End(self, index)
                end.inner = value(end.values)
                self.inner[index] = float(end.inner)
                end.outer = min(end.outer, end.inner)
        np.minimum(self.outer, self.inner, out=self.outer)  # a mean may round to below its floor
        self.members = [member] * len(self.inner)

    def settle(self, index: int, least: Number, size: float, member: Floats) -> None:
        """Enter an objective's least value, and a member that attains it."""
        end = self.ends.get(index)
        inner = end.inner if end else Number(self.inner.item(index))
        outer = end.outer if end else Number(self.outer.item(index))
        larger = max(size, self.sizes.item(index))
        self._not_beyond(outer, least, larger)
        least = max(self._not_beyond(least, inner, larger), outer)
        self.outer[index] = self.inner[index] = float(least)
        self.members[index] = member
        if end:
            end.outer = end.inner = least
        else:
            self.sizes[index] = size

    def adopt(self, other: "SearchState", indices: Sequence[int]) -> list[int]:
        """Take those of another search's inner values that are better, and say which they are.

        The first call must bring all. Each member is then its objective's number.
        """
        taken = []
        for index in indices:
            end, value = self.end(index), other.peek(index).inner
            if not self.members or value < end.inner:
                self.sizes[index] = other.sizes[index]
                end.outer, end.inner = (
                    self._not_beyond(end.outer, value, self.sizes.item(index)),
                    value,
                )
                self.outer[index], self.inner[index] = float(end.outer), float(value)
                taken.append(index)
        if taken and not self.members:
            self.members = list(np.arange(float(len(self.inner)))[:, None])
        return taken

    def close(self, method: str = "elimination") -> None:
        """Note that no member is below any inner value."""
        self.outer, self._closed_by = self.inner, method
        for end in self.ends.values():
            end.outer = end.inner

    def prove(self, end: End, level: Number, method: str) -> None:
        """Note that no member is below a level."""
        if level > end.outer:
            end.binding = method
            self._not_beyond(level, end.known, self.sizes.item(end.index))
            end.outer = self._not_beyond(level, end.inner, self.sizes.item(end.index))
            self.outer[end.index] = float(end.outer)

    def _not_beyond(self, outer: Number, inner: Number, size: float) -> Number:
        if outer <= inner:
            return outer
        if self.members and outer - inner > max(abs(inner), Number(size)) * (
            CROSSING + self.rounding
        ):
            raise crossing(outer, inner)
        return inner

    def stop(self, status: Status) -> None:
        """Note why the search ended, and which bound left the widest gap."""
        self.status, gap, binding = status, 0.0, self._closed_by
        if self.outer is not self.inner:
            at = widest_gap(self.outer, self.inner, None, self.covered())
            end = self.peek(widest_gap(self.outer, self.inner, None, None) if at < 0 else at)
            gap, binding = float(end.gap) * (at >= 0), end.binding
        self.statistics.note_gap(gap, binding, status)

    def covered(self) -> Flags | None:
        """The objectives that need no more work, whatever their own brackets are."""
        return self.objectives.covered(self.outer, self.inner, self.sizes, self.tolerance)

    def offer(
        self, end: End, found: Incumbent, lift: Callable[[Floats], Floats] = np.asarray
    ) -> None:
        """Keep a member for each objective that it improves."""
        member, size = None, self.sizes.item(end.index)
        is_better = end.is_improved_by(found.value)
        if shared := self.objectives.at(found.posterior):
            known = self.inner, self.sizes, self.outer, self.rounding, self.members
            lifted = partial(lift, found.member)
            member = improve(shared[0], shared[1], *known, lifted, self.ends)
        if is_better:
            size = max(size, self.sizes.item(end.index))
            end.outer, end.inner = self._not_beyond(end.outer, found.value, size), found.value
            self.outer[end.index], self.inner[end.index] = float(end.outer), float(end.inner)
            self.members[end.index] = lift(found.member) if member is None else member
