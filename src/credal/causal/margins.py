"""The distributions that give some sets of states known probabilities."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from credal.arrays import Flags, Floats
from credal.model.constraints import Constraints
from credal.model.polytopes import Polytope
from credal.model.rational import EmptySet, is_short
from credal.tolerances import AGREEMENT

PRIME = 2**31 - 1  # ranks are found modulo this, so that they need no tolerance
SHORT_WHOLE = 10**8
LONG_WHOLE = 3**33
# To list a larger set takes longer than the linear programs of a search.
LISTED_STATES = 64
LISTED_VERTICES = 256  # for all the rows of a node, though each may have FEW_VERTICES
FEW_VERTICES = 16


class SeldomListed(Constraints):
    """A set that serves one question, so that to list many vertices would not pay."""

    def __init__(self, a: Floats, b: Floats, most: int) -> None:
        super().__init__(a, b)
        self._most = most

    def __reduce__(self) -> tuple[Any, ...]:
        return SeldomListed, (self.a, self.b, self._most)

    @cached_property
    def _few_vertices(self) -> Floats | None:
        is_small = self.a.shape[1] <= LISTED_STATES
        return self._polytope.vertices(self._most) if is_small else None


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
        """A distribution that has the shares and is positive wherever any is, if there is one."""
        kept, count = self.independent(), self.cells.shape[1]
        if not count:
            return None
        try:
            point = Polytope(*kept._sides()).centre if kept.shares else np.ones(count) / count
        except EmptySet:
            return None
        shares = np.array(self.shares, float)
        return point if (np.abs(self.cells @ point - shares) <= AGREEMENT * shares).all() else None

    def credal_set(self, states: int, rows: int) -> Constraints:
        """All such distributions, as one of a node's rows. States past the cells' have no mass."""
        (a, b), count = self._sides(), self.cells.shape[1]
        a = np.vstack([np.pad(a, [(0, 0), (0, states - count)]), np.arange(states) >= count])
        return SeldomListed(a, np.append(b, 0), max(LISTED_VERTICES // rows, FEW_VERTICES))

    def _sides(self) -> tuple[Floats, Floats]:
        """In whole numbers where they fit, so that nothing is rounded."""
        scales = list(map(_scale, self.shares))
        a = self.cells * np.array(scales, float)[:, None]
        b = np.array([s * scale for s, scale in zip(self.shares, scales, strict=True)], float)
        # With an equality's two sides together, fewer vertices are met on the way to the last.
        return np.stack([a, -a], 1).reshape(-1, a.shape[1]), np.stack([b, -b], 1).ravel()


def _scale(share: Fraction) -> int:
    """What a constraint is multiplied by. A polytope takes only short numbers as exact."""
    if share.denominator < SHORT_WHOLE:
        return share.denominator
    return LONG_WHOLE if is_short(float(share)) else 1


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
