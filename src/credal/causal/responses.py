"""The response functions of a group: what each member would be, for any states of its parents."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from credal.arrays import Ints
from credal.causal.graph import Graph
from credal.errors import ModelError
from credal.model.intervention import Setting

MAX_COMBINATIONS = 2**16


class Responses:
    """Every combination of one function for each member, in one stratum.

    A *stratum* is a configuration of the parents that all members have, which are `common`. No case
    is in two strata, so the data constrain each apart. `inputs` are the group's other parents.
    """

    def __init__(self, graph: Graph, members: list[int]) -> None:
        self.graph, self.members = graph, members
        self.title = ", ".join(graph.names[member] for member in members)
        outside = sorted(graph.parents_of(members).difference(members))
        self.common = [v for v in outside if all(v in graph.parents[own] for own in members)]
        self.inputs = [v for v in outside if v not in self.common]
        self.arguments = {m: [v for v in graph.parents[m] if v not in self.common] for m in members}
        rows = {m: math.prod(graph.sizes[v] for v in self.arguments[m]) for m in members}
        digits = sum(min(rows[m], 1e300) * math.log10(graph.sizes[m]) for m in members)
        if len(members) > 1 and digits > math.log10(MAX_COMBINATIONS + 0.5):
            raise ModelError(
                f"the confounded group {self.title} has {spell_count(digits)} combinations of"
                f" response functions, and may have {MAX_COMBINATIONS:,}; merge states or drop arcs"
            )
        # A member of one state has one function, however many its rows.
        self._rows = {m: rows[m] if graph.sizes[m] > 1 else 1 for m in members}
        self.count: int = math.prod(graph.sizes[m] ** self._rows[m] for m in members)

    def respond(self, member: int, combinations: Ints, arguments: Sequence[Ints | int]) -> Ints:
        """A member's state. A combination's number has a digit for each row of each member."""
        sizes, row = self.graph.sizes, np.zeros((), int)
        for variable, state in zip(self.arguments[member], arguments, strict=True):
            row = row * sizes[variable] + state
        earlier = self.members[: self.members.index(member)]
        unit = math.prod(sizes[own] ** self._rows[own] for own in earlier)
        states: Ints = combinations // (unit * sizes[member] ** row) % sizes[member]
        return states

    def outcomes(
        self, combinations: Ints, members: Iterable[int], setting: Setting
    ) -> Iterator[tuple[Setting, dict[int, Ints]]]:
        """For each configuration of the inputs, the states of some members that are not set.

        They must include each other's parents in the group, but for those that are set.
        """
        members = sorted(members, key=self.members.index)
        free = sorted(self.graph.parents_of(members).intersection(self.inputs) - set(setting))
        for states in configurations(self.graph, free):
            fixed, found = setting | states, dict[int, Ints]()
            for member in members:
                arguments = [found[v] if v in found else fixed[v] for v in self.arguments[member]]
                found[member] = self.respond(member, combinations, arguments)
            yield fixed, found


def configurations(
    graph: Graph, variables: Sequence[int], setting: Setting | None = None
) -> Iterator[Setting]:
    """Those that agree with a setting, the last variable fastest."""
    fixed = setting or {}
    axes = [[fixed[v]] if v in fixed else range(graph.sizes[v]) for v in variables]
    return (dict(zip(variables, states, strict=True)) for states in itertools.product(*axes))


def merge(count: int, labels: Iterable[Ints]) -> tuple[Ints, Ints]:
    """Of so many items, the first of each class that no labelling splits, and each one's class."""
    classes = np.zeros(count, int)
    for own in labels:
        classes = np.unique(classes * (own.max(initial=0) + 1) + own, return_inverse=True)[1]
    return np.unique(classes, return_index=True)[1], classes


def spell_count(digits: float) -> str:
    """The count that has this decimal logarithm."""
    return f"{round(10**digits):,}" if digits < 12 else f"about 10^{digits:.0f}"
