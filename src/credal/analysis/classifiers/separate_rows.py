"""Classifying with a network of separate interval rows, none of whose upper ends is zero.

Where each class's likelihood takes rows of its own, its range is all that matters. That is so if
the class's Markov blanket is observed, and in a naive or tree-augmented network whatever is
missing. The other cases go to the solver.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from credal.analysis.classification import undominated
from credal.analysis.classifiers.logs import exceeds, log, log_sum, share
from credal.analysis.sharing import shared_query
from credal.arrays import Flags, Floats, Ints
from credal.inference.limits import Limits
from credal.io.datasets.cases import MISSING
from credal.io.datasets.observations import Observed
from credal.model.network import Network
from credal.tolerances import SUM_ROUNDING


class Ranges(NamedTuple):
    """For each case and class: the ends of its prior, and of the logarithm of its likelihood."""

    lower: Floats
    upper: Floats
    least: Floats
    most: Floats


class SeparateRows:
    """`codes` has a line for each variable, and a column for each case. The class is missing."""

    def __init__(self, net: Network, target: int, limits: Limits) -> None:
        self._net, self._target, self._limits = net, target, limits
        self._classes = len(net.nodes[target].states)
        parents = net.parent_positions
        self._children = [variable for variable, own in enumerate(parents) if target in own]
        self._is_augmented_forest = len(self._children) == len(net) - 1 and all(
            len(own) <= 2 for own in parents
        )
        self.width = self._classes * sum(len(node.states) for node in net)

    def undominated(self, codes: Ints) -> tuple[Flags, bool]:
        """Each case's classes by maximality, and whether more time could rule out none."""
        is_closed, (lower, upper, least, most) = self._ranges(codes)
        kept, exact = np.empty((len(is_closed), self._classes), bool), True
        # Reachable intervals allow one entry's lower end together with another's upper end.
        best = (log(lower) + least).max(1, keepdims=True)
        kept[is_closed] = ~exceeds(best, log(upper) + most)
        node = self._net.nodes[self._target]
        for cases, evidence in self._distinct(codes, ~is_closed):
            choice = undominated(self._net, (node.name, evidence), self._limits)
            kept[cases] = [state in choice.classes for state in node.states]
            exact &= choice.exact
        return kept, exact

    def bounds(self, codes: Ints) -> tuple[Floats, bool]:
        """The lower and the upper posteriors, and whether they are exact."""
        is_closed, ranges = self._ranges(codes)
        ends, exact = np.empty((2, len(is_closed), self._classes)), True
        if self._net.is_precise:
            joint = log(ranges.lower) + ranges.least
            ends[:, is_closed] = np.exp(joint - log_sum(joint.T)[:, None])
        else:
            ends[:, is_closed] = _posteriors(ranges, True), _posteriors(ranges, False)
        name = self._net.nodes[self._target].name
        for cases, evidence in self._distinct(codes, ~is_closed):
            found = shared_query(self._net, name, dict(evidence), self._limits)
            ends[0, cases], ends[1, cases] = found.lower, found.upper
            exact &= found.exact
        return ends, exact

    def _distinct(self, codes: Ints, is_chosen: Flags) -> Iterator[tuple[list[int], Observed]]:
        cases: dict[tuple[int, ...], list[int]] = {}
        for case in np.flatnonzero(is_chosen).tolist():
            cases.setdefault(tuple(codes[:, case].tolist()), []).append(case)
        for states, own in cases.items():
            pairs = zip(self._net, states, strict=True)
            yield own, tuple((node.name, (node.states[at],)) for node, at in pairs if at != MISSING)

    def _ranges(self, codes: Ints) -> tuple[Flags, Ranges]:
        """Which cases have a closed form, and the ranges of those."""
        parents, is_seen = self._net.parent_positions, codes != MISSING
        bears = is_seen.copy()  # on the evidence, as a part of it or an ancestor
        bears[self._target] = is_seen[self._target] = True
        for variable in reversed(self._net.topological_order):
            for parent in parents[variable]:
                bears[parent] |= bears[variable]
        is_closed = np.ones(codes.shape[1], bool)
        for variable in (self._target, *self._children):
            is_closed &= ~bears[variable] | is_seen[[*parents[variable], variable]].all(0)
        least = self._likelihoods(codes, 0)
        most = least if self._net.is_precise else self._likelihoods(codes, 1)
        is_closed |= self._is_augmented_forest
        row = self._position(codes, parents[self._target])[is_closed]
        prior = self._net.nodes[self._target].rows
        return is_closed, Ranges(
            prior.lower[row], prior.upper[row], least[is_closed], most[is_closed]
        )

    def _position(self, codes: Ints, variables: Sequence[int]) -> Ints:
        flat = np.zeros(codes.shape[1], np.intp)
        for variable in variables:
            flat = flat * len(self._net.nodes[variable].states) + np.maximum(codes[variable], 0)
        return flat

    def _table(self, child: int, end: int) -> Floats:
        """One end of a child's rows, by its other parents' states, the class, and its own state."""
        node, parents = self._net.nodes[child], self._net.parent_positions[child]
        shape = [len(self._net.nodes[member].states) for member in (*parents, child)]
        table = (node.rows.lower, node.rows.upper)[end].reshape(shape)
        return np.moveaxis(table, parents.index(self._target), -2).reshape(
            -1, self._classes, shape[-1]
        )

    def _others(self, child: int) -> list[int]:
        return [parent for parent in self._net.parent_positions[child] if parent != self._target]

    def _likelihoods(self, codes: Ints, end: int) -> Floats:
        """The product over the families that are observed whole, and over the rest of a forest."""
        total = np.zeros((codes.shape[1], self._classes))
        for child in self._children:
            entries = log(self._table(child, end)).swapaxes(1, 2).reshape(-1, self._classes)
            family = [*self._others(child), child]
            position = self._position(codes, family)
            position[(codes[family] == MISSING).any(0)] = len(entries)
            total += np.vstack([entries, np.zeros(self._classes)]).take(position, 0)
        if self._is_augmented_forest:
            self._sum_out_missing(codes, end, total)
        return total

    def _sum_out_missing(self, codes: Ints, end: int, total: Floats) -> None:
        """From the leaves up. The entries of a message can reach their ends together."""
        gaps = [np.flatnonzero(own == MISSING) for own in codes]
        below: dict[int, Floats] = {}  # by a parent's state, the cases that lack it, and the class
        for child in reversed(self._net.topological_order[1:]):
            lower, upper = tables = [self._table(child, own).transpose(2, 0, 1) for own in (0, 1)]
            others, cases, values = self._others(child), gaps[child], below.pop(child, None)
            is_anchored = (codes[others][:, cases] != MISSING).all(0)
            if values is not None:  # a missing leaf sums to one
                anchored = cases[is_anchored]
                rows = self._position(codes[:, anchored], others)
                total[anchored] += _extreme(
                    lower[:, rows], upper[:, rows], values[:, is_anchored], end
                )
            for parent in others:
                states = codes[child, gaps[parent]]
                message = log(tables[end]).swapaxes(0, 1)[:, states]
                message[:, states == MISSING] = (
                    0
                    if values is None
                    else _extreme(
                        lower[:, :, None], upper[:, :, None], values[:, None, ~is_anchored], end
                    )
                )
                below[parent] = below.get(parent, 0) + message


def _extreme(lower: Floats, upper: Floats, logs: Floats, end: int) -> Floats:
    """The logarithm of the least or greatest expectation over intervals, on the first axis."""
    order = np.argsort(-logs if end else logs, 0)
    lower, upper, logs = (np.take_along_axis(own, order, 0) for own in (lower, upper, logs))
    return log_sum(log(_filled(lower, upper)) + logs)


def _filled(lower: Floats, upper: Floats) -> Floats:
    """The distribution, on the first axis, that gives all it can to the first states."""
    filled, left = lower.copy(), 1 - lower.sum(0)
    for state, width in enumerate(upper - lower):
        # What rounding leaves over must not bring a zero to life.
        given = np.minimum(left, width) * (left > SUM_ROUNDING * len(lower))
        filled[state] += given
        left -= given
    return filled


def _posteriors(ranges: Ranges, is_lower: bool) -> Floats:
    """A class takes one end of its prior and of its likelihood, and its rivals the other end."""
    if ranges.lower.shape[1] == 1:
        return np.ones_like(ranges.lower)
    order = np.argsort(-ranges.most if is_lower else ranges.least, 1).T.copy()
    lower, upper, least, most = (np.take_along_axis(own.T, order, 0) for own in ranges)
    priors, own, rivals = (lower, least, most) if is_lower else (upper, most, least)
    against = np.empty_like(own)
    for rank, prior in enumerate(priors):
        low, high = lower.copy(), upper.copy()
        low[rank] = high[rank] = prior
        terms = log(_filled(low, high)) + rivals
        terms[rank] = -np.inf
        against[rank] = log_sum(terms)
    posteriors = np.empty_like(own)
    np.put_along_axis(posteriors, order, share(log(priors) + own - against), 0)
    return posteriors.T
