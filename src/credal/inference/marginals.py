"""The bounds of every variable at once."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Unpack, overload

from credal._budget import Budget, OutOfMemory, OutOfTime
from credal.errors import Interrupted, QueryError, UnknownName, nearest
from credal.inference.answering import answer, vacuous_bounds
from credal.inference.bounds import COLUMNS, Bounds, verdict
from credal.inference.encoding import is_mostly_gates
from credal.inference.limits import Limits, Progress, documents_limits, start_clock
from credal.inference.question import Evidence, Question, parse_evidence
from credal.inference.results import Tabular
from credal.inference.rewriting import Rewritten
from credal.inference.swept import Swept
from credal.inference.tables import Cells, Table
from credal.inference.untied import suits_elimination
from credal.inference.variational import Estimates, Variational
from credal.inference.witnesses import CENTRE, Solved, Witnesses
from credal.model import missingness
from credal.model.expansion import in_tables
from credal.model.network import Network
from credal.solver import parameters
from credal.solver.junction import all_posteriors
from credal.solver.problem.objectives import EveryState
from credal.solver.problem.packing import pack
from credal.solver.solve import Settings
from credal.solver.statistics import NoMember, Statistics, Status

BYTES_PER_VARIABLE = 800  # of its result, beside its states' ends and its witnesses
BYTES_PER_STATE = 60
FIRST_ROUND = 0.25  # of a variable's even share; most need far less, and leave it to the others


class Marginals(Tabular, Mapping[str, Bounds]):
    """A mapping from each variable's name to its `Bounds`.

    Attributes
    ----------
    gap : float
        The widest of their gaps.
    exact : bool
        Whether all are exact.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> found = credal.marginals(credal.example("asia"))
    >>> len(found), found.exact, found["lung"].lower.round(4).tolist()
    (8, True, [0.055, 0.945])
    """

    def __init__(
        self,
        question: Question,
        found: Mapping[int, Bounds],
        statistics: Statistics,
        swept: Swept | None = None,
        status: Status = Status.TIME_LIMIT,
    ) -> None:
        self.statistics, self._swept = statistics, swept
        self._status = status  # of the variables that have had no query of their own
        self._question, self._found = question, dict(found)

    def __getitem__(self, name: str) -> Bounds:
        variable = self._question.net.index(name)
        if variable in self._question.likelihoods:
            raise UnknownName(f"no variable is {name!r}; {nearest(name, list(self))}")
        if variable not in self._found and self._swept:
            self._found[variable] = self._swept.bounds(variable, self._status)
        elif variable not in self._found:
            question = self._question._replace(targets=(variable,))
            status = Status.TIME_LIMIT_NO_MEMBER if self._status.is_time_limit else self._status
            self._found[variable] = vacuous_bounds(question, status, Budget(), Statistics())
        return self._found[variable]

    def __iter__(self) -> Iterator[str]:
        return (node.name for node in self._question.own_nodes)

    def __len__(self) -> int:
        return len(self._question.own_nodes)

    @property
    def gap(self) -> float:
        """The largest distance between an outer and its inner value."""
        settled = self._swept.settled_gap if self._swept else 0.0
        return max([settled, *(bounds.gap for bounds in self._not_swept())])

    @property
    def exact(self) -> bool:
        """Whether every variable's bounds are exact."""
        return all(bounds.exact for bounds in self._not_swept())

    @property
    def note(self) -> str:
        """Empty, unless an interval is wide and rests on rows that missing cells widened."""
        if not missingness.note(self._question.net, range(len(self))):
            return ""
        return next((note for bounds in self.values() if (note := bounds.note)), "")

    def _not_swept(self) -> Iterator[Bounds]:
        """A long network has too many variables to make a result for each, only to look at it."""
        count = len(self)
        is_settled = self._swept.is_settled[:count].tolist() if self._swept else [False] * count
        return (self[name] for name, is_done in zip(self, is_settled, strict=True) if not is_done)

    def to_dict(self) -> dict[str, Any]:
        """Each variable's fields, as plain values that JSON can hold."""
        return {name: bounds.to_dict() for name, bounds in self.items()}

    def _title(self) -> str:
        evidence = self._question.describe_evidence()
        return f"Every variable, given {evidence}" if evidence else "Every variable"

    def _table(self) -> Table:
        rows = (
            (name, *row, bounds.gap)
            for name, bounds in self.items()
            for row in bounds._table().rows
        )
        return Table(("variable", "state", *COLUMNS, "gap"), rows)

    def _cells(self) -> Cells:
        shown = ["variable", "state", "lower", "upper", "gap"]
        columns, rows = self._table()
        table = Table(columns, ((*row[:-1], f"{row[-1]:.2g}") for row in rows))
        return table.cells(shown[:-1] if self.exact else shown)

    def _verdict(self) -> str:
        return verdict(self.exact, self.gap, self._widest_status())

    def _widest_status(self) -> Status:
        widest = max(self._not_swept(), key=lambda bounds: bounds.gap, default=None)
        return widest.status if widest else Status.CONVERGED


@overload
def marginals(
    net: Network,
    evidence: Evidence | None = None,
    *,
    method: None = None,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Marginals: ...
@overload
def marginals(
    net: Network, evidence: Evidence | None = None, *, method: Variational, **limits: Unpack[Limits]
) -> Estimates: ...
@documents_limits
def marginals(
    net: Network,
    evidence: Evidence | None = None,
    *,
    method: Variational | None = None,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Marginals | Estimates:
    """Bounds on every variable, given `evidence`. The limits are for all of them together.

    Parameters
    ----------
    net : Network
        The network.
    evidence : mapping, optional
        For each observed variable a state, a list that means one of these, or a `Likelihood`.
    method : BeliefPropagation or MeanField, optional
        A way to estimate the answer, in place of the guaranteed search. It heeds only the
        limits of time and memory.
    {progress}
    {limits}

    Returns
    -------
    Marginals or Estimates
        Each variable's `Bounds`, by name; with a `method`, its `Estimate`.

    Raises
    ------
    QueryError
        If a name is unknown, or an argument is invalid.
    ImpossibleEvidence
        If no member gives the evidence a positive probability.
    LimitExceeded
        If the result cannot fit in `memory_limit`, or a `method` meets a limit.
    Interrupted
        On Ctrl-C. Its `result` is the answer so far.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> credal.marginals(net, {"xray": "yes"})["lung"].upper.round(4).tolist()
    [0.6685, 0.7521]
    """
    settings = start_clock(**limits)
    question = parse_evidence(net, evidence)
    if isinstance(method, Variational):
        return method._marginals(question, settings.budget)
    if method is not None:
        raise QueryError(f"method must be BeliefPropagation() or MeanField(), not {method!r}")
    net = question.net
    states = sum(len(node.states) for node in net)
    settings.hold(BYTES_PER_VARIABLE * len(net) + BYTES_PER_STATE * states, "so many variables")
    every, is_narrow = range(len(net)), bool(len(net))
    if is_mostly_gates(
        net, every
    ):  # then single queries have shared trees, which may be far smaller
        with suppress(OutOfTime):
            is_narrow = suits_elimination(question, settings, every)
    if net.is_precise and is_narrow:
        with suppress(OutOfMemory, OutOfTime):  # single queries may need less
            return Marginals(question, _by_junction_tree(question, settings), settings.statistics)
    turns = _Turns(question, settings)
    try:
        for _ in turns.take(is_narrow):
            if progress:
                progress(turns.result(Status.RUNNING))
    except KeyboardInterrupt:
        raise Interrupted(turns.result(Status.INTERRUPTED)) from None
    return turns.result(Status.TIME_LIMIT)


def _by_junction_tree(question: Question, settings: Settings) -> dict[int, Bounds]:
    net, allowed = question.net, question.allowed
    try:
        posteriors = all_posteriors(
            in_tables(net).derived(pack), allowed, settings.budget, settings.statistics
        )
    except NoMember:
        raise question.impossible() from None
    found, end, centre = {}, 0, Witnesses(Rewritten(question), CENTRE)
    for variable, node in enumerate(question.own_nodes):
        start, end = end, end + len(node.states)
        own = Question(net, (variable,), False, allowed, question.likelihoods)
        ends = [posteriors[start:end]] * 4
        found[variable] = Bounds.of_ends(own, ends, centre, Status.CONVERGED, settings.statistics)
    return found


def _restated(bounds: Bounds, status: Status) -> Bounds:
    if bounds.status.is_time_limit:
        bounds = copy.copy(bounds)
        bounds.status = status
    return bounds


class _Turns:
    """Each variable that the sweeps leave open gets a query of its own."""

    def __init__(self, question: Question, settings: Settings) -> None:
        self._question, self._settings = question, settings
        self._found: dict[int, Bounds] = {}
        self._swept: Swept | None = None
        self._held = 0  # bytes of witnesses

    def result(self, status: Status) -> Marginals:
        """The answer so far. `status` says why the variables that are still open are so."""
        statistics = copy.copy(self._settings.statistics)
        # A variable that waits for a second turn has not met the caller's time limit.
        found = {
            variable: bounds if status.is_time_limit else _restated(bounds, status)
            for variable, bounds in self._found.items()
        }
        result = Marginals(self._question, found, statistics, self._swept, status)
        if not result.exact and (statistics.status is Status.CONVERGED or not status.is_time_limit):
            statistics.status = result._widest_status()
        return result

    def take(self, may_sweep: bool) -> Iterator[None]:
        """Give all a short turn, then the rest to those that ran out. Yields now and then."""
        waiting, found, pause = list(range(len(self._question.own_nodes))), self._found, Budget(0.1)
        try:
            self._swept = Swept.first(self._question, self._settings) if may_sweep else None
        except NoMember:
            raise self._question.impossible() from None
        for share in (FIRST_ROUND, 1):
            if waiting and share == 1 and self._swept:
                self._swept = self._swept.tightened(self._settings)
            if swept := self._swept:
                found.update(
                    (own, swept.bounds(own))
                    for own in waiting
                    if own in found and swept.is_settled[own]
                )
                waiting = [own for own in waiting if not swept.is_settled[own]]
            clock = Budget(share * self._settings.budget.seconds_left)
            for turn, variable in enumerate(waiting):
                if clock.seconds_left <= 0:
                    break
                self._solve(variable, share / (len(waiting) - turn), share == 1)
                if pause.seconds_left < 0:
                    yield
                    pause = Budget(0.1)
            waiting = [
                own for own in waiting if own not in found or found[own].status.is_time_limit
            ]
            waiting.sort(key=lambda own: found[own].gap if own in found else 1)
        for variable in waiting:  # a query that ran out of time may be behind the last sweep
            if swept and variable in found and swept.bounds(variable).gap < found[variable].gap:
                del found[variable]

    def _solve(self, variable: int, share: float, is_last: bool) -> None:
        settings, asked = self._settings, self._question._replace(targets=(variable,))
        work_limit = settings.work_limit / len(asked.net)
        own = settings.with_time(share)._replace(work_limit=work_limit, statistics=Statistics())
        own.budget.claim(
            min(max(self._held - parameters.UNCOUNTED_BYTES, 0), own.budget.memory_left)
        )
        objectives = self._swept.objectives(variable) if self._swept else EveryState(asked.shape[0])
        solved: Solved = answer(asked, objectives, own, lambda own: own)
        bounds, old = Bounds(asked, solved), self._found.get(variable)
        settings.statistics.add(bounds.statistics, is_last or not bounds.status.is_time_limit)
        if old and old.gap < bounds.gap:
            return
        self._held -= old._witnesses.size if old else 0
        if (
            self._held + bounds._witnesses.size
            > parameters.UNCOUNTED_BYTES + settings.budget.memory_limit / 2
        ):
            solved.brackets.members = []
            solved.brackets.stop(Status.MEMORY_LIMIT_NO_MEMBER)
            bounds = Bounds(asked, solved)
        self._held += bounds._witnesses.size
        self._found[variable] = bounds
