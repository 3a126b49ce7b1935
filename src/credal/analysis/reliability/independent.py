"""The importance of events that are independent, on shared trees."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from credal._budget import OutOfTime
from credal.analysis.reliability import measures
from credal.analysis.reliability.fault_tree import FaultTree
from credal.inference.encoding import decode
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.diagrams.compiled import Ends, Evaluation
from credal.solver.diagrams.influence import Effect, Influence, Influences
from credal.solver.numerics._real import Number
from credal.solver.solve import Settings
from credal.solver.statistics import Status


class Independent:
    """One pass gives a precise tree's measures. With intervals, each takes a search."""

    def __init__(self, tree: FaultTree, ranges: list[Ends], settings: Settings) -> None:
        self._tree, self._settings, statistics = tree, settings, settings.statistics
        compiled, self._ends = tree.compiled(ranges, settings.budget)
        compiled.finish()
        statistics.lap("compilation")
        self._evaluation = evaluation = Evaluation(compiled, self._ends)
        evaluation.enter_centres()
        if not evaluation.passes[evaluation.tops[0]].distribution()[1]:
            raise tree.never()
        imprecise = sum(own[:2] != own[2:] for own in ranges)
        statistics.problems, self._is_precise = 1, not imprecise
        statistics.note_size(len(ranges), imprecise, 0)
        self._influences = Influences(evaluation, self._is_precise)

    def narrow(self) -> Iterator[Status]:
        """Rounds of growing work, the leading events first. The last status says why it ended."""
        budget, of, work = self._settings.budget, self._influences.of, 0.0
        nodes = [node for node in self._evaluation.compiled.events if node in of]
        if self._is_precise:
            return
        # A module's ends are part of the witnesses, so they must not change later.
        with suppress(OutOfTime):
            ranging = float(parameters.FIRST_BRANCHING)
            while self._evaluation.narrow(min(ranging, self._settings.work_limit)):
                if (ranging := 2 * ranging) > min(parameters.FIRST_TRY, self._settings.work_limit):
                    break
        nodes.sort(key=lambda node: -abs(of[node].effects[0].lift))
        start = budget.work
        while nodes := [node for node in nodes if not of[node].is_settled]:
            if work and budget.work - start > self._settings.work_limit:
                yield Status.WORK_LIMIT
                return
            for _ in self._influences.refine(nodes, work, self._settings.tolerance):
                yield Status.RUNNING
            work = 4 * work or parameters.FIRST_BRANCHING
        yield Status.CONVERGED

    def found(self) -> measures.Found:
        """The answer so far."""
        tree, one, follower = self._tree, Number(1), self._evaluation.follower()
        unused = Influence((0, 0), (0, 0), [Effect(one, one, Number(0), {})] * 4, True)
        self._settings.statistics.nodes = self._influences.regions
        events = zip(tree.names, self._evaluation.compiled.events, self._ends, strict=True)
        return {
            name: partial(
                measures.of_influence,
                self._influences.of.get(node, unused),
                ends,
                self._is_precise,
                partial(_witness, tree, follower, number),
            )
            for number, (name, node, ends) in enumerate(events)
        }


def _witness(
    tree: FaultTree,
    follower: Callable[[dict[int, int]], bytes],
    event: int,
    chosen: dict[int, int],
    side: int,
) -> Network:
    sides, occurs = bytearray(follower(chosen)), tree.occurs
    sides[event] = side
    turned = [
        own ^ (states[0] and own < 2) for own, states in zip(sides, occurs.values(), strict=True)
    ]
    return decode(tree.net, [(variable, 0) for variable in occurs], bytes(turned))
