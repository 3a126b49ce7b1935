"""Linear programs and vertices for the distributions p with `cone @ p <= 0`.

Since p sums to one, a.p <= b is (a - b).p <= 0. In that form each state may be rescaled, which lets
SciPy's solvers resolve a state whose probability is 1e-12 as well as any other.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from credal.arrays import Floats
from credal.errors import LimitExceeded
from credal.model.checks import RowError

RESOLUTION = 1e-9  # after scaling, a set this thin counts as flat
ROUNDING = 1e-13
MAX_VERTICES = 10**7  # by the upper bound theorem, so most sets have far fewer
_TOLERANCES: Any = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def _empty() -> RowError:
    return RowError("the set is empty: no distribution meets all the constraints")


def _unit_rows(matrix: Floats) -> Floats:
    """The rows that forbid something, each divided by its largest entry."""
    binding = matrix[(matrix > 0).any(1)]
    return np.asarray(binding / np.abs(binding).max(1, keepdims=True, initial=0))


class Polytope:
    """Works on q, over the states that can have mass. p is `scales * q` divided by its sum."""

    def __init__(self, cone: Floats) -> None:
        cone = _unit_rows(cone)
        scales = np.ones(cone.shape[1])
        for _ in scales:  # a state is at most what the states that relax its constraint allow
            relief = np.maximum(-cone, 0) @ scales
            limits = np.divide(relief[:, None], cone, np.ones_like(cone), where=cone > 0)
            limit = limits.min(0, initial=1)
            if (limit >= scales / 2).all():
                break
            scales = np.minimum(scales, limit)
        self._possible = scales > 0
        if not self._possible.any():
            raise _empty()
        self._scales = scales[self._possible]
        self._cone = _unit_rows(cone[:, self._possible] * self._scales)

    def _distributions(self, rays: Floats) -> Floats:
        rays = np.where(rays > ROUNDING * rays.max(-1, keepdims=True), rays, 0) * self._scales
        points = np.zeros((*rays.shape[:-1], len(self._possible)))
        points[..., self._possible] = rays / rays.sum(-1, keepdims=True)
        return points

    def minimise(self, costs: Floats) -> tuple[float, Floats]:
        """A value that `costs @ p` is never below, and a point that comes within rounding of it."""
        from scipy.optimize import linprog  # slow to import, and few networks need it

        costs = costs[self._possible]
        size = np.abs(costs * self._scales).max() or 1.0
        found = linprog(
            costs * self._scales / size,
            self._cone,
            np.zeros(len(self._cone)),
            self._scales[None] / self._scales.max(),
            [1.0],
            method="highs-ds",
            options=_TOLERANCES,
        )
        if found.x is None:
            raise _empty()
        # Any multipliers that are not negative give a true bound, however well they were found.
        multipliers = size * np.maximum(-found.ineqlin.marginals, 0)
        bound = (costs + multipliers @ self._cone / self._scales).min()
        return float(max(bound, costs.min())), self._distributions(found.x)

    @cached_property
    def _inside(self) -> tuple[Floats, Floats, Floats]:
        """A ray inside the set, a basis of the space that it spans, and its sides in that basis."""
        from scipy.linalg import null_space
        from scipy.optimize import linprog

        states = len(self._scales)
        sides = np.vstack([self._cone, -np.eye(states)])
        # A long enough ray has a slack of one at every side that the set does not lie in.
        found = linprog(
            np.r_[np.full(states, RESOLUTION), -np.ones(len(sides))],
            np.hstack([sides, np.eye(len(sides))]),
            np.zeros(len(sides)),
            bounds=[(0, None)] * states + [(0, 1)] * len(sides),
            options=_TOLERANCES,
        )
        if found.x is None or found.x[states:].max() < 0.5:
            raise _empty()
        is_flat = found.x[states:] < 0.5
        basis = null_space(sides[is_flat], RESOLUTION) if is_flat.any() else np.eye(states)
        basis[is_flat[-states:]] = 0
        if not basis.any():
            raise _empty()
        ray = found.x[:states] @ basis
        return ray / (basis @ ray).sum(), basis, sides[~is_flat] @ basis

    @property
    def most_vertices(self) -> int:
        """McMullen's bound on their number."""
        _, basis, sides = self._inside
        dimension, count = basis.shape[1] - 1, len(sides)
        low, high = dimension // 2, (dimension + 1) // 2
        return math.comb(count - high, low) + (math.comb(count - low - 1, high - 1) if high else 0)

    def vertices(self) -> Floats:
        """The extreme points."""
        from scipy.linalg import null_space
        from scipy.spatial import HalfspaceIntersection, QhullError

        if self.most_vertices > MAX_VERTICES:
            raise LimitExceeded("these constraints have too many vertices to list")
        ray, basis, sides = self._inside
        directions = null_space(basis.sum(0)[None])
        slopes, slack = sides @ directions, -sides @ ray
        if directions.shape[1] == 0:
            steps = np.zeros((1, 0))
        elif directions.shape[1] == 1:
            reach = slopes[:, 0] / slack
            steps = 1 / np.array([[reach.min()], [reach.max()]])
        else:
            # In these coordinates the set is round, however thin it was.
            left, lengths, axes = np.linalg.svd(slopes / slack[:, None], full_matrices=False)
            halfspaces = np.c_[left, -np.ones(len(left))]
            try:
                hull = HalfspaceIntersection(halfspaces, np.zeros(len(axes)))
            except QhullError as error:
                raise RowError("the constraints are too close to each other to resolve") from error
            steps = hull.intersections / lengths @ axes
        rays = (ray + steps @ directions.T) @ basis.T
        _, distinct = np.unique(rays.round(12) + 0.0, axis=0, return_index=True)
        return self._distributions(rays[distinct])
