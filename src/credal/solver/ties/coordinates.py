"""A credal set as a box of weights on some points."""

from typing import NamedTuple

import numpy as np

from credal.arrays import Floats
from credal.errors import LimitExceeded
from credal.model.rows import Rows
from credal.model.sets import Intervals, Vertices
from credal.solver import parameters


class Coordinates(NamedTuple):
    """The set's members are the mixtures of `points` whose weights lie between two ends.

    Unless it `is_exact`, those only enclose the set. The last weight can be the largest, so
    that taking it as what the others leave costs no rare one its digits.
    """

    points: Floats
    lower: Floats
    upper: Floats
    is_exact: bool

    @classmethod
    def of(cls, rows: Rows, row: int) -> "Coordinates":
        """Those of one row."""
        lower, upper, shaped = rows.lower[row], rows.upper[row], rows.shaped.get(row)
        if shaped and len(lower) > 2:
            try:
                if (
                    not shaped.needs_programs
                    and len(points := shaped.vertices) <= parameters.MOST_WEIGHTS
                ):
                    return cls(points, np.zeros(len(points)), np.ones(len(points)), True)
            except LimitExceeded:
                pass
        order = [at for at in upper.argsort(kind="stable").tolist() if upper[at] > 0]
        return cls(
            np.eye(len(lower))[order], lower[order], upper[order], not shaped or len(lower) == 2
        )

    @classmethod
    def of_entry(cls, rows: Rows, row: int, state: int) -> "Coordinates":
        """Those of a row from which only one entry is taken."""
        low, high, points = (
            rows.lower[row, state],
            rows.upper[row, state],
            np.zeros((2, rows.lower.shape[1])),
        )
        points[0, state] = 1
        return cls(points, np.array([low, 0]), np.array([high, 1]), False)

    def point(self, axes: list[float]) -> Floats:
        """The member with these weights, less the last."""
        last = min(max(1 - sum(axes), self.lower[-1]), self.upper[-1])
        return np.asarray(np.append(axes, last) @ self.points)

    @property
    def rows(self) -> Rows:
        """The set itself."""
        if np.isin(self.points, (0, 1)).all():
            return Rows.of_intervals(self.lower[None] @ self.points, self.upper[None] @ self.points)
        corners = Intervals(self.lower, self.upper).vertices @ self.points
        return Rows.of_sets([Vertices(corners)], self.points.shape[1])

    def halves(self) -> list["Coordinates"]:
        """Split where it is widest."""
        at = int((self.upper - self.lower)[:-1].argmax())
        middle, found = (self.lower[at] + self.upper[at]) / 2, []
        for side in range(2):
            ends = np.array([self.lower, self.upper])
            ends[side, at] = middle
            weights = Intervals(*ends)
            found.append(self._replace(lower=weights.lower, upper=weights.upper))
        return found

    @property
    def width(self) -> float:
        """That of its widest weight but the last, as a share of that weight."""
        return float(
            ((self.upper - self.lower) / np.maximum(self.upper, 5e-324))[:-1].max(initial=0)
        )

    @property
    def centre(self) -> Floats:
        """The member whose weights take the same share of each range."""
        room = self.upper - self.lower
        share = min(max((1 - self.lower.sum()) / (room.sum() or 1), 0.0), 1.0)
        return np.asarray((self.lower + room * (share if len(room) > 2 else 0.5)) @ self.points)
