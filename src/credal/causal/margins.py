"""The distributions that give some sets of states known probabilities."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from credal.arrays import Flags, Floats
from credal.model.constraints import Constraints
from credal.model.polytopes import Polytope
from credal.model.rational import EmptySet
from credal.tolerances import AGREEMENT

PRIME = 2**31 - 1  # ranks are found modulo this, so that they need no tolerance
EXACT_WHOLE = 2**53
LONG_WHOLE = 3**33  # no short decimal, so that a constraint with it is known to be rounded
LISTED_VERTICES = 64  # to list more takes longer than the linear programs of a search


class SeldomListed(Constraints):
    """A set that serves one question, so that to list many vertices would not pay."""

    @cached_property
    def _few_vertices(self) -> Floats | None:
        is_small = self.a.shape[1] <= LISTED_VERTICES
        return self._polytope.vertices(LISTED_VERTICES) if is_small else None


class Margins(NamedTuple):
    """Each line of `cells` marks states whose probabilities sum to that entry of `shares`."""

    cells: Flags
    shares: Sequence[Fraction]

    def independent(self) -> "Margins":
        """Without those that follow from the others, which rounding could make contradict them.

        The largest go, since a rare share would be lost in a difference of common ones.
        """
        order = sorted(range(len(self.shares)), key=self.shares.__getitem__)
        kept = [order[line] for line in _independent_lines(self.cells[order])]
        return Margins(self.cells[kept], [self.shares[line] for line in kept])

    def determine(self, cells: Flags) -> bool:
        """Whether the probabilities of these other sets follow from the shares."""
        lines = _independent_lines(np.vstack([self.cells, cells]))
        return all(line < len(self.cells) for line in lines)

    def point(self) -> Floats | None:
        """A distribution that has the shares, or None if there is none."""
        kept, count = self.independent(), self.cells.shape[1]
        if not count:
            return None
        try:
            point = Polytope(*kept._sides()).centre if kept.shares else np.ones(count) / count
        except EmptySet:
            return None
        shares = np.array(self.shares, float)
        return point if (np.abs(self.cells @ point - shares) <= AGREEMENT * shares).all() else None

    def credal_set(self, states: int) -> Constraints:
        """All such distributions. Of so many states, those past the cells' have no mass."""
        (a, b), count = self._sides(), self.cells.shape[1]
        a = np.vstack([np.pad(a, [(0, 0), (0, states - count)]), np.arange(states) >= count])
        return SeldomListed(a, np.append(b, 0))

    def _sides(self) -> tuple[Floats, Floats]:
        """In whole numbers where they fit, so that nothing is rounded."""
        scales = [s.denominator if s.denominator < EXACT_WHOLE else LONG_WHOLE for s in self.shares]
        a = self.cells * np.array(scales, float)[:, None]
        b = np.array([s * scale for s, scale in zip(self.shares, scales, strict=True)], float)
        return np.vstack([a, -a]), np.append(b, -b)


def _independent_lines(cells: Flags) -> list[int]:
    """Those that are no combination of the lines before them and a line of ones."""
    lines, found = cells.astype(np.int64) - cells[:, :1], []
    for at, line in enumerate(lines):
        if line.any():
            found.append(at)
            pivot = int(np.flatnonzero(line)[0])
            later = at + 1 + np.flatnonzero(lines[at + 1 :, pivot])
            scaled = line * pow(int(line[pivot]), -1, PRIME) % PRIME
            lines[later] = (lines[later] - np.outer(lines[later, pivot], scaled)) % PRIME
    return found
