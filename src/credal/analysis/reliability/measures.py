"""The four measures of an event's importance, from how the top event depends on it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from credal.model.network import Network
from credal.solver.diagrams.compiled import Ends
from credal.solver.diagrams.influence import Effect, Influence, Range
from credal.tolerances import CANCELLATION

NAMES = ("birnbaum", "fussell_vesely", "achievement", "reduction")


class Attained(NamedTuple):
    """A value, and what makes its member."""

    value: float
    witness: Callable[[], Network]


class Limits(NamedTuple):
    """One measure's outer bounds, and the members nearest to them if any is known."""

    lower: float
    upper: float
    attained: tuple[Attained, Attained] | None


Found = dict[str, Callable[[], list[Limits]]]  # for each event, what gives its four measures


def of_influence(
    influence: Influence,
    ends: Ends,
    is_precise: bool,
    witness: Callable[[dict[int, int], int], Network],
) -> list[Limits]:
    """Each but the first is monotone in the lift, and in the event's own probability.

    `witness` takes the ends of some nodes, and the event's own.
    """
    chances = [ends[:2], ends[2:], ((ends[0] + ends[2]) / 2, (ends[1] + ends[3]) / 2)]
    sides = [2] if ends[:2] == ends[2:] else [0, 1, 2]
    slopes = [
        Attained(float(own.slope), partial(witness, own.chosen, 2)) for own in influence.effects[:2]
    ]
    members = [
        [Attained(value, partial(witness, effect.chosen, side)) for value in values]
        for effect in influence.effects[2 + is_precise :]
        for side in sides
        if (values := _attained(effect, *chances[side]))
    ]
    corners = [_at(lift, *chances[side]) for lift in _widened(*influence.lifts) for side in sides]
    found = [_limits(list(influence.slopes), slopes)]
    for measure, attained in enumerate(zip(*members, strict=True)):
        # Only the Fussell-Vesely of a precise tree takes the slope, whose digits may be in doubt.
        outer = [] if is_precise and measure else [own[measure] for own in corners]
        found.append(_limits(outer, list(attained)))
    return found


def _limits(outer: list[float], attained: list[Attained]) -> Limits:
    low, high = (best(attained, key=lambda own: own.value) for best in (min, max))
    return Limits(min([low.value, *outer]), max([high.value, *outer]), (low, high))


def _attained(effect: Effect, no: float, yes: float) -> tuple[float, float, float] | None:
    if not (top := effect.absent * no + effect.present * yes):
        return None
    reduction = float(top / effect.absent) if effect.absent else math.inf
    return float(effect.slope * yes / top), float(effect.present / top), reduction


def _widened(low: float, high: float) -> tuple[float, float]:
    """One plus a lift near minus one has lost its digits."""
    return max(low - CANCELLATION * (low < -0.5), -1), high + CANCELLATION * (-1 < high < -0.5)


def _at(lift: float, no: float, yes: float) -> tuple[float, float, float]:
    """Where the top cannot hold, the limits."""
    if lift == math.inf:
        return 1, _ratio(1, yes), math.inf
    reduction = no + yes * (1 + lift)
    return _ratio(yes * lift, reduction), _ratio(1 + lift, reduction) if lift > -1 else 0, reduction


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.copysign(math.inf, top)


def of_conditionals(present: Range, absent: Range, alone: Range) -> list[Limits]:
    """From bounds on the top event's probability: given the event, given its absence, and alone."""

    def ratio(top: Range, bottom: Range) -> Range:
        return _ratio(top[0], bottom[1]), _ratio(top[1], bottom[0])

    slope = present[0] - absent[1], present[1] - absent[0]
    left = ratio(absent, alone)
    ranges = slope, (1 - left[1], 1 - left[0]), ratio(present, alone), ratio(alone, absent)
    return [Limits(*own, None) for own in ranges]
