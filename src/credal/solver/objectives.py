"""Sets of functions of the targets, each of whose least posterior expectation is wanted.

An upper bound is the lower bound of the negated function. A *cell* is a configuration of the
targets, and the live ones are those that the evidence leaves possible.
"""

import functools
import math
from abc import ABC, abstractmethod

import numpy as np

from credal.arrays import Flags, Floats, frozen


class Objectives(ABC):
    """`floors` holds each function's least value."""

    is_relative = True  # whether the tolerance is a share of the value, and not of one
    enough = math.inf  # a level whose proof settles a function, however far its least value is

    def __init__(self, floors: Floats) -> None:
        self.floors = floors
        self.cells: list[int] = []

    def keep(self, cells: list[int]) -> None:
        """Name the live cells."""
        self.cells = cells

    @abstractmethod
    def values(self, index: int) -> Floats:
        """One function, over the live cells."""

    @abstractmethod
    def at(self, posterior: Floats) -> Floats | None:
        """Every function's expectation, or None if floats are too coarse for them."""

    def covered(self, outer: Floats, inner: Floats, tolerance: float) -> Flags | None:
        """The functions that need no work, since their bounds follow from others'."""
        return None


class EveryState(Objectives):
    """Each cell's indicator, and then each one's negation."""

    def __init__(self, count: int) -> None:
        floors = np.zeros(2 * count)
        floors[count:] = -1
        super().__init__(floors)
        self._count = count

    def keep(self, cells: list[int]) -> None:
        """Name the live cells."""
        self.cells = cells
        if len(cells) < self._count:
            self._live = np.array(cells)
            self.floors = np.zeros(2 * self._count)
            self.floors[self._count + self._live] = -1

    def values(self, index: int) -> Floats:
        """One function, over the live cells."""
        is_upper, cell = divmod(index, self._count)
        values = np.zeros(self._count)
        values[cell] = -1.0 if is_upper else 1.0
        return values if len(self.cells) == self._count else values[self._live]

    def at(self, posterior: Floats) -> Floats:
        """Every function's expectation."""
        whole = posterior
        if len(posterior) < self._count:
            whole = np.zeros(self._count)
            whole[self._live] = posterior
        return np.concatenate([whole, -whole])

    def covered(self, outer: Floats, inner: Floats, tolerance: float) -> Flags | None:
        """Of two cells, one's least is the other's greatest. The smaller has more digits."""
        if len(self.cells) != 2:
            return None
        first, second = self.cells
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
    """Any functions whose range is at most one, a line each."""

    is_relative = False

    def __init__(self, lines: Floats) -> None:
        super().__init__(lines.min(1))
        self._lines = lines

    def keep(self, cells: list[int]) -> None:
        """Name the live cells."""
        self.cells, self._lines = cells, np.ascontiguousarray(self._lines[:, cells])
        self.floors = self._lines.min(1)

    def values(self, index: int) -> Floats:
        """One function, over the live cells."""
        return self._lines[index, :]

    def at(self, posterior: Floats) -> Floats | None:
        """Every function's expectation."""
        return self._lines @ posterior


class Event(Functions):
    """An indicator and its negation, resolved however small the probability is."""

    is_relative = True

    def __init__(self, indicator: Floats) -> None:
        super().__init__(np.array([indicator, -indicator]))
        self.floors = np.array([0.0, -1.0])

    def keep(self, cells: list[int]) -> None:
        """Name the live cells. With no targets, the only one need not be certain."""
        self.cells, self._lines = cells, np.ascontiguousarray(self._lines[:, cells])

    def at(self, posterior: Floats) -> None:
        """Nothing, since the probability may be below the smallest float."""
