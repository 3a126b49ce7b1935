"""How the top of a circuit depends on each event.

With P₁ and P₀ its probability given the event and given its absence, the *slope* is P₁ − P₀, and
the *lift* is the slope over P₀. Neither depends on the event's own probability. A module passes
them on to its variables, which are independent of all else, so its extremes lead to theirs.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from credal._sharing import pair
from credal.solver.diagrams._conditioning import conditionals
from credal.solver.diagrams._modules import Module
from credal.solver.diagrams._optimisation import Minimum
from credal.solver.diagrams._passes import Passes
from credal.solver.diagrams.compiled import TOP, Evaluation
from credal.solver.numerics._real import Number
from credal.tolerances import CANCELLATION, FINEST_TOLERANCE

Range = tuple[float, float]
_SLOPES = (0, -1, 1, 0)  # in a paired tree, by leaf


class Effect(NamedTuple):
    """P₀, P₁ and the slope in the member in which some nodes are at the `chosen` ends."""

    absent: Number
    present: Number
    slope: Number
    chosen: dict[int, int]

    @property
    def lift(self) -> float:
        """NaN if the top cannot hold in this member."""
        if self.absent:
            return float(self.slope / self.absent)
        return math.inf if self.present else math.nan


class Influence(NamedTuple):
    """Outer bounds, and the members of least and greatest slope and then of lift."""

    slopes: Range
    lifts: Range
    effects: list[Effect]
    is_settled: bool


class Influences:
    """`of` has each node that is a variable. At first it is that of the centre."""

    def __init__(self, evaluation: Evaluation, is_precise: bool) -> None:
        self._evaluation, trees = evaluation, evaluation.compiled.trees
        top = Effect(Number(0), Number(1), Number(1), {})
        self.of = {TOP: Influence((1, 1), (math.inf, math.inf), [top] * 4, True)}
        self._places: dict[int, tuple[Module, int]] = {}
        self._is_refined, errors = {TOP}, {TOP: Number(0)}
        for module in reversed(evaluation.compiled.modules):
            user, error = self.of[module.node].effects[0], errors[module.node]
            found = conditionals(evaluation.passes[module], user.absent, user.present)
            for variable, node in enumerate(trees[module][1]):
                absent, present, slope, size = found[variable]
                effect = Effect(absent, present, user.slope * slope, {})
                # A slope is a difference, and only its rounding is not relative to itself.
                errors[node] = error * size + abs(user.slope) * (size - abs(slope)) * CANCELLATION
                self._places[node] = module, variable
                if is_precise:
                    self.of[node] = _around(effect, errors[node])
                else:
                    self.of[node] = Influence((-1, 1), (-1, math.inf), [effect] * 4, False)
        self.regions = 0

    def refine(self, nodes: list[int], work: float, tolerance: float) -> Iterator[None]:
        """Search for these nodes in turn, with so much work for each end. Yields after each."""
        done = set[int]()
        for node in nodes:
            path = []
            while not (node in done or self.of[node].is_settled):
                path.append(node)
                done.add(node)
                node = self._places[node][0].node
            for own in reversed(path):
                self._refine(own, work, tolerance)
            yield

    def _refine(self, node: int, work: float, tolerance: float) -> None:
        (module, variable), evaluation = self._places[node], self._evaluation
        (tree, inputs), user, old = (
            evaluation.compiled.trees[module],
            self.of[module.node],
            self.of[node],
        )
        passes = Passes(pair(tree, variable), module.node, inputs, evaluation.ranges)
        centre, minima = passes.distribution(), list[Minimum]()

        def extremes(scale: float, weights: Range | None) -> Range:
            """Of the scaled slope, over the weighted chances of false and true given absence."""
            denominators = weights and weights * 2
            ends, start = [], Number(0)
            if denominators:
                top = (centre[2] - centre[1]) * scale
                if not (bottom := _total(centre, denominators)):
                    return (math.inf, math.inf) if top else (0, 0)
                start = top / bottom
            for sign in (1, -1):
                numerators = [sign * scale * own for own in _SLOPES]
                minima.append(minimum := Minimum(passes, numerators, denominators, tolerance / 8))
                minimum.narrow(work, start * sign)
                ends.append(sign * float(minimum.outer))
            return ends[0], ends[1]

        slopes = [one * other for one in extremes(1, None) for other in user.slopes]
        lifts = [
            end
            for lift in dict.fromkeys(user.lifts)
            for end in (extremes(1, (0, 1)) if lift == math.inf else extremes(lift, (1, 1 + lift)))
        ]
        found: list[tuple[dict[int, int], list[Number]]] = [({}, centre)]
        found += [
            (
                {own: side for own, side in zip(inputs, sides, strict=True) if own != node},
                passes.distribution(sides),
            )
            for sides in dict.fromkeys(minimum.sides for minimum in minima)
            if sides is not None
        ]
        # The first estimate at the centre may have lost digits, which the paired tree does not.
        effects = old.effects * (node in self._is_refined) + [
            _through(effect, chosen, masses) for effect in user.effects for chosen, masses in found
        ]
        self._is_refined.add(node)
        self.regions += sum(minimum.regions for minimum in minima)
        lifted = [effect for effect in effects if not math.isnan(effect.lift)]
        self.of[node] = Influence(
            (max(min(slopes), old.slopes[0]), min(max(slopes), old.slopes[1])),
            (max(min(lifts), old.lifts[0]), min(max(lifts), old.lifts[1])),
            [best(effects, key=lambda own: own.slope) for best in (min, max)]
            + [best(lifted, key=lambda own: own.lift) for best in (min, max)],
            user.is_settled and all(minimum.is_settled for minimum in minima),
        )


def _total(masses: list[Number], weights: tuple[float | Number, ...]) -> Number:
    return sum([mass * weight for mass, weight in zip(masses, weights, strict=True)], Number(0))


def _through(user: Effect, chosen: dict[int, int], masses: list[Number]) -> Effect:
    """A variable's effect, from its module's and from the distribution of its paired tree."""
    absent = _total(masses, (user.absent, user.present) * 2)
    present = _total(masses, (user.absent, user.absent, user.present, user.present))
    return Effect(absent, present, user.slope * (masses[2] - masses[1]), user.chosen | chosen)


def _around(effect: Effect, error: Number) -> Influence:
    if error <= abs(effect.slope) * FINEST_TOLERANCE:
        error = Number(0)
    low, high = (effect._replace(slope=effect.slope + error * sign) for sign in (-1, 1))
    return Influence(
        (float(low.slope), float(high.slope)), (low.lift, high.lift), [effect] * 4, True
    )
