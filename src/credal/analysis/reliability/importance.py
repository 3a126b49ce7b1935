"""How much each event matters to a gate."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from credal._budget import OutOfMemory, OutOfTime
from credal.analysis.reliability import measures
from credal.analysis.reliability.fault_tree import FaultTree
from credal.analysis.reliability.measures import NAMES, Attained
from credal.errors import ImpossibleEvidence, Interrupted, QueryError, UnknownName, nearest
from credal.inference.answering import answer
from credal.inference.bounds import Bracket, verdict
from credal.inference.encoding import decode
from credal.inference.limits import Limits, Progress, documents_limits, start_clock
from credal.inference.question import Question
from credal.inference.results import Tabular
from credal.inference.tables import Cells, Table
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.diagrams.compiled import Ends, Evaluation
from credal.solver.diagrams.influence import Effect, Influence, Influences
from credal.solver.numerics._real import Number
from credal.solver.problem.objectives import Event
from credal.solver.solve import Settings
from credal.solver.statistics import Statistics, Status

HEADINGS = ("Birnbaum", "Fussell-Vesely", "achievement", "reduction")


class Measures(NamedTuple):
    """One event's importance."""

    birnbaum: Bracket
    fussell_vesely: Bracket
    achievement: Bracket
    reduction: Bracket


class Importance(Tabular, Mapping[str, Measures]):
    """A mapping from each event to four measures, each a `Bracket`. It prints the leading events.

    P is the gate's probability, P₁ that given the event, and P₀ that given its absence. Then
    `birnbaum` is P₁ − P₀, `fussell_vesely` is 1 − P₀/P, `achievement` is P₁/P, and `reduction` is
    P/P₀, which may be infinite. The ratios are over the members in which the gate can hold.

    Attributes
    ----------
    gap : float
        The widest gap of any measure, as a share of its larger end.
    exact : bool
        Whether all are exact.
    status : Status
        Why the search stopped.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> found = credal.importance(credal.example("asia"), "either")
    >>> list(found), round(found["lung"].birnbaum.lower, 4)
    (['tub', 'lung'], 0.9896)
    """

    def __init__(
        self,
        gate: str,
        events: Mapping[str, Callable[[], list[measures.Limits]]],
        witness: Callable[[str, Attained], Network] | None,
        status: Status,
        statistics: Statistics,
    ) -> None:
        self._gate, self._events, self._witness = gate, events, witness
        self.status, self.statistics = status, statistics
        self._found: dict[str, Measures] = {}

    def __getitem__(self, event: str) -> Measures:
        if event not in self._events:
            hint = nearest(event, self._events)
            raise UnknownName(f"no event below {self._gate!r} is {event!r}; {hint}")
        if event not in self._found:
            named = zip(HEADINGS, self._events[event](), strict=True)
            self._found[event] = Measures(*(self._bracket(event, *own) for own in named))
        return self._found[event]

    def _bracket(self, event: str, heading: str, limits: measures.Limits) -> Bracket:
        inner = [own.value for own in limits.attained or ()] or [math.nan] * 2
        members = [
            partial(self._witness, event, own) for own in limits.attained or () if self._witness
        ]
        ends = limits.lower, inner[0], inner[1], limits.upper
        return Bracket.of_ends(f"{heading} of {event}", ends, members, self.status, self.statistics)

    def __iter__(self) -> Iterator[str]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    @property
    def exact(self) -> bool:
        """Whether every measure is exact."""
        return all(own.exact for event in self.values() for own in event)

    @property
    def gap(self) -> float:
        """The widest gap of any measure, as a share of its larger end."""
        brackets = [own for event in self.values() for own in event if own.gap]
        return float(np.fmin([own.gap / max(map(abs, own)) for own in brackets], 1).max(initial=0))

    def to_dict(self) -> dict[str, Any]:
        """Each event's measures, as plain values that JSON can hold. Infinity becomes None."""
        return {
            event: {name: own.to_dict() for name, own in zip(NAMES, found, strict=True)}
            for event, found in self.items()
        }

    def _title(self) -> str:
        return f"Importance to {self._gate}"

    def _ranked(self) -> list[str]:
        def rank(event: str) -> float:
            own = self[event].fussell_vesely
            share = own.upper if math.isnan(own.inner_upper) else own.inner_upper
            return -float(f"{share:.9g}")  # so that equal events keep their order

        return sorted(self, key=rank)

    def _table(self) -> Table:
        columns = [f"{name}_{side}" for name in NAMES for side in ("lower", "upper")]
        rows = ((event, *(end for own in self[event] for end in own)) for event in self._ranked())
        return Table(("event", *columns), rows)

    def _cells(self) -> Cells:
        def text(ends: Bracket) -> str:
            return " to ".join(dict.fromkeys(f"{end:.4g}" for end in ends))

        rows = ((event, *map(text, self[event])) for event in self._ranked())
        return Table(("event", *HEADINGS), rows).cells(count=len(self))

    def _verdict(self) -> str:
        if not (self.exact or self._witness) and self.status is Status.CONVERGED:
            return "Guaranteed, but not tight: they combine the bounds of separate queries."
        return verdict(self.exact, self.gap, self.status).replace("a gap", "a relative gap")


@documents_limits
def importance(
    net: Network, gate: str, *, progress: Progress | None = None, **limits: Unpack[Limits]
) -> Importance:
    """Four measures of each event's importance to a gate. The limits are for all together.

    An event is any input below the gate that is not itself a gate.

    Parameters
    ----------
    net : Network
        The network.
    gate : str
        A `Gate`.
    {progress}
    {limits}

    Returns
    -------
    Importance
        Each event's `birnbaum`, `fussell_vesely`, `achievement` and `reduction`, as brackets.

    Raises
    ------
    QueryError
        If `gate` is no gate, or can never hold.
    LimitExceeded
        If the tree cannot be compiled within the limits.
    Interrupted
        On Ctrl-C, once there is an answer to be its `result`.

    Examples
    --------
    >>> import credal
    >>> pump = credal.Node("Pump", ["true", "false"], credal.Intervals([0.1, 0], [0.2, 1]))
    >>> valve = credal.Node("Valve", ["true", "false"], [0.5, 0.5])
    >>> plant = credal.Network([pump, valve, credal.Gate("Dry", "or", ["Pump", "Valve"])])
    >>> credal.importance(plant, "Dry")
    Importance to Dry
    event  Birnbaum    Fussell-Vesely     achievement     reduction
    Valve  0.8 to 0.9  0.6667 to 0.8182   1.667 to 1.818  3 to 5.5
    Pump   0.5         0.09091 to 0.1667  1.667 to 1.818  1.1 to 1.2
    Exact.
    """
    settings, tree = start_clock(**limits), FaultTree(net, gate)
    ranges = [tree.ends(variable) for variable in tree.occurs]
    if None in ranges:
        return _by_queries(tree, settings, progress)
    search = _Search(tree, [own for own in ranges if own], settings)
    due, status = time.monotonic() + parameters.SECONDS_BETWEEN_REPORTS, Status.CONVERGED
    try:
        for status in search.narrow():
            if progress and time.monotonic() > due:
                progress(search.result(status))
                due = time.monotonic() + parameters.SECONDS_BETWEEN_REPORTS
    except OutOfTime:
        status = Status.TIME_LIMIT
    except OutOfMemory:
        status = Status.MEMORY_LIMIT
    except KeyboardInterrupt:
        raise Interrupted(search.result(Status.INTERRUPTED)) from None
    return search.result(status)


def _never(tree: FaultTree) -> QueryError:
    name = tree.net.nodes[tree.top].name
    return QueryError(f"{name!r} has probability zero, so no event has a share in it")


class _Search:
    """Independent events, on shared trees."""

    def __init__(self, tree: FaultTree, ranges: list[Ends], settings: Settings) -> None:
        self._tree, self._settings, statistics = tree, settings, settings.statistics
        compiled, self._ends = tree.compiled(ranges, settings.budget)
        compiled.finish()
        statistics.lap("compilation")
        self._evaluation = evaluation = Evaluation(compiled, self._ends)
        evaluation.enter_centres()
        if not evaluation.passes[evaluation.tops[0]].distribution()[1]:
            raise _never(tree)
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

    def result(self, status: Status) -> Importance:
        """The answer so far."""
        statistics, one = self._settings.statistics, Number(1)
        unused = Influence((0, 0), (0, 0), [Effect(one, one, Number(0), {})] * 4, True)
        found = [self._influences.of.get(node, unused) for node in self._evaluation.compiled.events]
        events = {
            name: partial(measures.of_influence, influence, ends, self._is_precise)
            for name, influence, ends in zip(self._tree.names, found, self._ends, strict=True)
        }
        statistics.nodes = self._influences.regions
        statistics.note_gap(0, "shared trees", status)
        statistics.lap("shared trees")
        witness = _Witness(self._tree, self._evaluation.follower())
        return Importance(
            self._tree.net.nodes[self._tree.top].name, events, witness, status, statistics
        )


@dataclass
class _Witness:
    tree: FaultTree
    follower: Callable[[dict[int, int]], bytes]

    def __call__(self, event: str, attained: Attained) -> Network:
        sides, occurs = bytearray(self.follower(attained.chosen)), self.tree.occurs
        sides[self.tree.names.index(event)] = attained.side
        turned = [
            side ^ (own[0] and side < 2) for side, own in zip(sides, occurs.values(), strict=True)
        ]
        return decode(self.tree.net, [(variable, 0) for variable in occurs], bytes(turned))


def _by_queries(tree: FaultTree, settings: Settings, progress: Progress | None) -> Importance:
    """Events that depend on each other take two queries each, whose bounds are then combined."""
    net, left, statuses = tree.net, 2 * len(tree.occurs) + 1, []

    def given(allowed: dict[int, tuple[int, ...]]) -> tuple[float, float]:
        nonlocal left
        own, left = settings.with_time(1 / left), left - 1
        try:
            asked = Question(net, (tree.top,), False, allowed)
            found = answer(asked, Event(np.array([1.0, 0.0])), own, partial(Bracket, ""))
        except ImpossibleEvidence:  # the event is certain, or cannot occur
            return 0, 1
        except Interrupted:  # its result is that of this one query
            raise KeyboardInterrupt from None
        statuses.append(found.status)
        return found.lower, found.upper

    if not (alone := given({}))[1]:
        raise _never(tree)
    vacuous = partial(measures.of_conditionals, (0, 1), (0, 1), alone)
    events = dict.fromkeys(tree.names, vacuous)

    def result(status: Status) -> Importance:
        statistics = copy.copy(settings.statistics)
        statistics.status = status
        return Importance(net.nodes[tree.top].name, dict(events), None, status, statistics)

    due = time.monotonic()
    try:
        for name, (variable, occurs) in zip(tree.names, tree.occurs.items(), strict=True):
            others = tuple(at for at in range(len(net.nodes[variable].states)) if at not in occurs)
            present, absent = given({variable: tuple(occurs)}), given({variable: others})
            events[name] = partial(measures.of_conditionals, present, absent, alone)
            if progress and time.monotonic() >= due:
                progress(result(Status.RUNNING))
                due = time.monotonic() + parameters.SECONDS_BETWEEN_REPORTS
    except KeyboardInterrupt:
        raise Interrupted(result(Status.INTERRUPTED)) from None
    return result(next((own for own in statuses if own is not Status.CONVERGED), Status.CONVERGED))
