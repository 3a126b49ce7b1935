"""Rules for choosing among options, as objectives that stop as soon as the choice is known."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from credal.arrays import Flags, Floats, Ints
from credal.solver.objectives import Functions

TIE = 1e-12  # of the utilities' range; a smaller advantage may be rounding
NOBODY = -1


class Standing(NamedTuple):
    """For each option: one proved better (a kept one first) or `NOBODY`, and whether one may be."""

    beaten_by: Ints
    is_in_doubt: Flags


class Criterion(Functions):
    """Functions of the utilities, which have a line for each option."""

    @abstractmethod
    def advantages(self, outer: Floats, inner: Floats) -> tuple[Floats, Floats]:
        """The least and the most by which each option, a line each, may lead each other."""

    @abstractmethod
    def _needed(self, is_open: Flags) -> Flags:
        """The functions that bear on some open comparisons."""

    def _open(self, outer: Floats, inner: Floats, tolerance: float) -> tuple[Floats, Flags]:
        least, most = self.advantages(outer, inner)
        is_open = (most > TIE + tolerance) & (least < TIE).all(0)
        np.fill_diagonal(is_open, False)
        return least, is_open

    def standing(self, outer: Floats, inner: Floats, tolerance: float) -> Standing:
        """What these brackets say. An advantage within the tolerance leaves no doubt."""
        least, is_open = self._open(outer, inner, tolerance)
        beats = least >= TIE
        is_out = np.asarray(beats.any(0))
        beaten_by = np.where(is_out, (beats * (2 - is_out[:, None])).argmax(0), NOBODY)
        return Standing(beaten_by, np.asarray(is_open.any(0)))

    def covered(self, outer: Floats, inner: Floats, tolerance: float) -> Flags:
        """The functions that can no longer change the choice."""
        return ~self._needed(self._open(outer, inner, tolerance)[1])


def _scaled(lines: Floats) -> Floats:
    return np.asarray((lines - lines.min()) / (np.ptp(lines) or 1))


def differences(ours: Floats, theirs: Floats) -> Floats:
    """Each line at a scale of its own, since only the sign of its expectation counts."""
    lines = (ours - theirs).reshape(-1, ours.shape[-1])
    sizes = np.abs(lines).max(1, keepdims=True)
    return np.asarray(lines / np.where(sizes > 0, 2 * sizes, 1))


class Maximality(Criterion):
    """An option is out if another has a higher expectation in every member."""

    enough = TIE

    def __init__(self, utilities: Floats) -> None:
        super().__init__(differences(utilities[:, None], utilities))
        self._shape = (len(utilities),) * 2

    def advantages(self, outer: Floats, inner: Floats) -> tuple[Floats, Floats]:
        """The bracket of the lower expectation of each difference."""
        return outer.reshape(self._shape), inner.reshape(self._shape)

    def _needed(self, is_open: Flags) -> Flags:
        return is_open.ravel()


class Maximin(Criterion):
    """An option is out if another has a higher lower expectation."""

    def __init__(self, utilities: Floats) -> None:
        super().__init__(_scaled(utilities))

    def advantages(self, outer: Floats, inner: Floats) -> tuple[Floats, Floats]:
        """The bracket of each difference of lower expectations."""
        return outer[:, None] - inner, inner[:, None] - outer

    def _needed(self, is_open: Flags) -> Flags:
        return np.asarray(is_open.any(0) | is_open.any(1))


class IntervalDominance(Criterion):
    """An option is out if another's lower expectation is above its upper one."""

    def __init__(self, utilities: Floats) -> None:
        super().__init__(np.vstack([_scaled(utilities), -_scaled(utilities)]))
        self._count = len(utilities)

    def advantages(self, outer: Floats, inner: Floats) -> tuple[Floats, Floats]:
        """The bracket of each lower expectation less each upper one."""
        count = self._count
        return outer[:count, None] + outer[count:], inner[:count, None] + inner[count:]

    def _needed(self, is_open: Flags) -> Flags:
        return np.append(is_open.any(1), is_open.any(0))


CRITERIA: dict[str, type[Maximality | Maximin | IntervalDominance]] = {
    "maximality": Maximality,
    "maximin": Maximin,
    "interval-dominance": IntervalDominance,
}
