"""Sets of functions of the targets, each of whose least posterior expectation is wanted.

An upper bound is the lower bound of the negated function. A *cell* is a configuration of the
targets, and the live ones are those that the evidence leaves possible.
"""

import functools
from abc import ABC, abstractmethod

import numpy as np

from credal.arrays import Flags, Floats, Ints, frozen
from credal.solver.problem._indicators import indicator_values


class Objectives(ABC):
    """Some functions. Until `keep` is called, every cell is live."""

    is_sign_enough = False  # whether a function is settled once it is proved positive
    is_by_cell = False  # whether each function is zero in all cells but one

    @abstractmethod
    def keep(self, cells: Ints) -> bool:
        """Name the live cells. Returns whether any other is dropped."""

    @abstractmethod
    def ranges(self) -> tuple[Floats, Floats]:
        """Each function's least value, and one that its expectation is not above."""

    @abstractmethod
    def values(self, index: int) -> Floats:
        """One function, over the live cells."""

    @abstractmethod
    def at(self, posterior: Floats) -> tuple[Floats, Floats] | None:
        """The expectation of each function and of its size, or None if floats are too coarse."""

    def covered(
        self, outer: Floats, inner: Floats, sizes: Floats, tolerance: float
    ) -> Flags | None:
        """The functions that need no work, since their bounds follow from others'."""
        return None


class EveryState(Objectives):
    """Each cell's indicator, and then each one's negation."""

    is_by_cell = True

    def __init__(self, count: int) -> None:
        self._count = count
        self._live: Ints | None = None  # for all
        self._pair: list[int] = []

    def keep(self, cells: Ints) -> bool:
        """Name the live cells."""
        self._live = cells if len(cells) < self._count else None
        self._pair = cells.tolist() if len(cells) == 2 else []
        return len(cells) < self._count

    def ranges(self) -> tuple[Floats, Floats]:
        """Each function's least value, and one more."""
        floors = np.zeros(2 * self._count)
        floors[slice(self._count, None) if self._live is None else self._count + self._live] = -1
        return floors, floors + 1

    def values(self, index: int) -> Floats:
        """One function, over the live cells."""
        is_upper, cell = divmod(index, self._count)
        values = np.zeros(self._count)
        values[cell] = -1.0 if is_upper else 1.0
        return values if self._live is None else values[self._live]

    def at(self, posterior: Floats) -> tuple[Floats, Floats]:
        """The expectation of each function and of its size."""
        return indicator_values(posterior, self._live, self._count)

    def covered(
        self, outer: Floats, inner: Floats, sizes: Floats, tolerance: float
    ) -> Flags | None:
        """Of two cells, one's least is the other's greatest. The smaller has more digits."""
        if not self._pair:
            return None
        first, second = self._pair
        return _mirrored(
            self._count, first, second, inner.item(first) > 0.5, inner.item(second) > 0.5
        )


@functools.lru_cache(maxsize=16)
def _mirrored(count: int, first: int, second: int, *are_large: bool) -> Flags:
    covered = np.zeros(2 * count, bool)
    for cell, other, is_large in zip((first, second), (second, first), are_large, strict=True):
        covered[cell if is_large else count + other] = True
    return frozen(covered)


class Functions(Objectives):
    """Any functions, a line each. None is shifted, which would round small values away."""

    def __init__(self, lines: Floats) -> None:
        self._lines = lines

    def keep(self, cells: Ints) -> bool:
        """Name the live cells."""
        if drops := len(cells) < self._lines.shape[1]:
            self._lines = self._lines.take(cells, 1)
        return bool(drops)

    def ranges(self) -> tuple[Floats, Floats]:
        """Each function's least value, and its greatest."""
        return self._lines.min(1), self._lines.max(1)

    def values(self, index: int) -> Floats:
        """One function, over the live cells."""
        return self._lines[index, :]

    def at(self, posterior: Floats) -> tuple[Floats, Floats] | None:
        """The expectation of each function and of its size."""
        return self._lines @ posterior, np.abs(self._lines) @ posterior


class Event(Functions):
    """An indicator and its negation, resolved however small the probability is."""

    def __init__(self, indicator: Floats) -> None:
        super().__init__(np.array([indicator, -indicator]))

    def ranges(self) -> tuple[Floats, Floats]:
        """Those of any probability. With no targets, the only cell need not be certain."""
        return np.array([0.0, -1.0]), np.array([1.0, 0.0])

    def at(self, posterior: Floats) -> None:
        """Nothing, since the probability may be below the smallest float."""


class OneSide(Event):
    """The lower probability of the evidence itself, or its upper one negated."""

    def __init__(self, is_upper: bool) -> None:
        self._lines = np.array([[-1.0 if is_upper else 1.0]])

    def ranges(self) -> tuple[Floats, Floats]:
        """Those of a probability."""
        return np.minimum(self._lines[0], 0), np.maximum(self._lines[0], 0)
