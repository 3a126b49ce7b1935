"""Credal sets given by linear constraints."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from credal.arrays import Floats, frozen
from credal.model.checks import RowError
from credal.model.polytopes import Polytope
from credal.model.sets import CredalSet, Intervals

MAX_CONSTRAINTS = 4096
LISTED_VERTICES = 20_000  # a set that may have more is searched by linear programs


class Constraints(CredalSet):
    """Every distribution p with `a @ p <= b`."""

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        super().__init__(a=(a, 2), b=(b, 1))

    @property
    def a(self) -> Floats:
        """The coefficients, a constraint a row."""
        return self._given[0]

    @property
    def b(self) -> Floats:
        """The right-hand sides."""
        return self._given[1]

    @cached_property
    def _box(self) -> Intervals | None:
        """The same set as intervals, if no constraint has two states."""
        if len(self.a) != len(self.b):
            raise RowError(
                f"there are {len(self.a)} constraints but {len(self.b)} right-hand sides"
            )
        if (np.count_nonzero(self.a, axis=1) != 1).any():
            return None
        with np.errstate(over="ignore"):
            ends = np.divide(self.b[:, None], self.a, np.zeros_like(self.a), where=self.a != 0)
        lower = ends.max(0, where=self.a < 0, initial=0).clip(max=2)
        upper = ends.min(0, where=self.a > 0, initial=1)
        if (lower > upper + 1e-15 * np.abs(upper)).any():
            raise RowError("the set is empty: a state's lower bound exceeds its upper bound")
        return Intervals(np.minimum(lower, upper), upper)

    @cached_property
    def _polytope(self) -> Polytope:
        if max(self.a.shape) > MAX_CONSTRAINTS:
            raise RowError(f"a set may have {MAX_CONSTRAINTS:,} constraints, on as many states")
        return Polytope(self.a / 2 - self.b[:, None] / 2)

    @property
    def needs_programs(self) -> bool:
        """Whether the solver must search this set by linear programs."""
        return self._box is None and self._polytope.most_vertices > LISTED_VERTICES

    def minimise(self, costs: Floats) -> tuple[float, Floats]:
        """A value that `costs @ p` is never below, and a point that comes within rounding of it."""
        return self._polytope.minimise(costs)

    @cached_property
    def vertices(self) -> Floats:
        """The extreme points. Raises `LimitExceeded` where they are too many to list."""
        return self._box.vertices if self._box else frozen(self._polytope.vertices())

    @cached_property
    def listed_points(self) -> Floats | None:
        """The vertices or, where they are many, those that attain the bounds."""
        if not self.needs_programs:
            return None if self._box else self.vertices
        axes = np.eye(self.a.shape[1])
        return frozen(np.array([self.minimise(costs)[1] for costs in (*axes, *-axes)]))

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        if self._box:
            return self._box.lower, self._box.upper
        points = self.listed_points
        assert points is not None
        return points.min(0), points.max(0)
