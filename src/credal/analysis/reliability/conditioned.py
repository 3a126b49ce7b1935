"""The importance of events that depend on each other, from two queries for each."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from credal.analysis.reliability import measures
from credal.analysis.reliability.fault_tree import FaultTree
from credal.errors import ImpossibleEvidence
from credal.inference.answering import answer
from credal.inference.bounds import Bracket
from credal.inference.question import Allowed, Question
from credal.solver.problem.objectives import Event
from credal.solver.solve import Settings
from credal.solver.statistics import Status


class Conditioned:
    """The queries' bounds are combined, which is safe but not tight, and leaves no witness."""

    def __init__(self, tree: FaultTree, settings: Settings) -> None:
        self._tree, self._settings, self._left = tree, settings, 2 * len(tree.occurs) + 1
        self._status = Status.CONVERGED
        vacuous = partial(measures.of_conditionals, (0, 1), (0, 1), (0, 1))
        self._found: measures.Found = dict.fromkeys(tree.names, vacuous)

    def _given(self, allowed: Allowed) -> tuple[float, float]:
        own, self._left = self._settings.with_time(1 / self._left), self._left - 1
        asked = Question(self._tree.net, (self._tree.top,), False, allowed)
        try:
            found = answer(asked, Event(np.array([1.0, 0.0])), own, partial(Bracket, ""))
        except ImpossibleEvidence:  # the event is certain, or cannot occur
            return 0, 1
        self._status = found.status if self._status is Status.CONVERGED else self._status
        return found.lower, found.upper

    def narrow(self) -> Iterator[Status]:
        """Yields after each event. The last status says why it ended."""
        tree = self._tree
        if not (alone := self._given({}))[1]:
            raise tree.never()
        for name, (variable, occurs) in zip(tree.names, tree.occurs.items(), strict=True):
            states = range(len(tree.net.nodes[variable].states))
            present = self._given({variable: tuple(occurs)})
            absent = self._given({variable: tuple(at for at in states if at not in occurs)})
            self._found[name] = partial(measures.of_conditionals, present, absent, alone)
            yield Status.RUNNING
        yield self._status

    def found(self) -> measures.Found:
        """The answer so far."""
        return dict(self._found)
