"""The rows of one node, packed into arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from credal.arrays import Floats, frozen
from credal.model.checks import RowError, attainable, distributions, numbers
from credal.model.sets import CredalSet, Intervals, Vertices


@dataclass(frozen=True, eq=False, repr=False)
class Rows(Sequence[CredalSet]):
    """A sequence of credal sets that makes its row objects on demand.

    `lower` and `upper` hold every row's bounds, a row a line. They define the points and the rows
    of intervals. Any other row is in `shaped`, under its index. The bounds are attainable, unless
    that would take linear programs: then they only enclose the row, whose own ends are attainable.
    """

    lower: Floats
    upper: Floats
    shaped: dict[int, CredalSet] = field(default_factory=dict)

    def __post_init__(self) -> None:
        frozen(self.lower)
        frozen(self.upper)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.lower, self.upper, self.shaped)

    @classmethod
    def of_points(cls, points: Floats) -> "Rows":
        """Rows that are each one distribution. Takes the array over."""
        checked = distributions(points)
        return cls(checked, checked)

    @classmethod
    def of_intervals(cls, lower: Floats, upper: Floats) -> "Rows":
        """Rows that are each a set of intervals."""
        return cls(*attainable(lower, upper))

    @classmethod
    def of_sets(cls, sets: Sequence[object], states: int) -> "Rows":
        """Rows from any mix of credal sets and plain distributions."""
        lower, upper = np.empty((2, len(sets), states))
        shaped = {}
        for index, given in enumerate(sets):
            try:
                if isinstance(given, CredalSet):
                    least, most = given._enclosure
                    if not isinstance(given, Intervals) and (least != most).any():
                        shaped[index] = given
                else:
                    least = most = distributions(numbers(given, 1, "the row")[None])[0]
                if len(least) != states:
                    raise RowError(f"there are {len(least)} probabilities for {states} states")
            except RowError as error:
                raise RowError(str(error), index) from None
            lower[index], upper[index] = least, most
        return cls(lower, upper if shaped or (lower != upper).any() else lower, shaped)

    @property
    def is_precise(self) -> bool:
        """Whether every row is a single distribution."""
        return self.lower is self.upper or not (self.shaped or (self.lower != self.upper).any())

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """The attainable bounds of every row, even where that takes linear programs."""
        lower, upper = self.lower.copy(), self.upper.copy()
        for row, own in self.shaped.items():
            lower[row], upper[row] = own.lower, own.upper
        return lower, upper

    def take(self, order: Iterable[int]) -> "Rows":
        """These rows in another order."""
        old = list(order)
        shaped = {new: self.shaped[was] for new, was in enumerate(old) if was in self.shaped}
        lower = self.lower[old]
        return Rows(lower, lower if self.lower is self.upper else self.upper[old], shaped)

    def __len__(self) -> int:
        return len(self.lower)

    @overload
    def __getitem__(self, index: int) -> CredalSet: ...
    @overload
    def __getitem__(self, index: slice) -> list[CredalSet]: ...
    def __getitem__(self, index: int | slice) -> CredalSet | list[CredalSet]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        if row in self.shaped:
            return self.shaped[row]
        lower, upper = self.lower[row], self.upper[row]
        return Vertices(lower[None]) if (lower == upper).all() else Intervals(lower, upper)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rows):
            return isinstance(other, list | tuple) and list(self) == list(other)
        return (
            np.array_equal(self.lower, other.lower)
            and np.array_equal(self.upper, other.upper)
            and self.shaped == other.shaped
        )

    def __hash__(self) -> int:
        return hash((self.lower + 0.0).tobytes())

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:8]))}{', ...' if len(self) > 8 else ''}]"
