"""How much contamination a precise network's verdict survives."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Unpack

import numpy as np

from credal.analysis.criteria import leads
from credal.analysis.decisions import Utilities, choose, parse_options, states_as_options
from credal.arrays import Flags, Floats
from credal.errors import Interrupted, LimitExceeded, QueryError
from credal.inference.answering import answer
from credal.inference.limits import Limits, Progress, documents_limits, start_clock
from credal.inference.question import Evidence, Question, Target, parse_question
from credal.inference.results import Tabular
from credal.inference.witnesses import Deferred, Solved, Witnesses
from credal.model.contamination import contaminate
from credal.model.network import Network
from credal.solver.problem.objectives import Functions
from credal.solver.solve import Settings
from credal.solver.statistics import Statistics, Status
from credal.tolerances import FINEST_TOLERANCE

DEFAULT_TOLERANCE = 1e-4
SMALLEST_EPSILON = 1e-290
TRIALS_LEFT = 8  # each trial may take this share of the time that is left


class Robustness(Tabular):
    """A bracket on the contamination that the best state or option survives.

    Attributes
    ----------
    best : object
        The state or option that is best in the precise network.
    lower : float
        A contamination up to which it is proved strictly best; zero if there is a tie.
    upper : float
        A contamination at which `rival` is as good, in the network that `witness` returns.
        With no rival, it is one.
    rival : object or None
        That state or option, if one was found.
    gap : float
        The bracket's width.
    status : Status
        Why the search stopped.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> found = credal.robustness(credal.example("asia"), "asia")
    >>> found.best, found.rival, round(found.upper, 2)
    ('no', 'yes', 0.49)
    """

    def __init__(self, question: Question, best: Hashable, statistics: Statistics) -> None:
        self._question, self.best, self.statistics = question, best, statistics
        self.lower, self.upper, self.status = 0.0, 1.0, Status.RUNNING
        self.rival: Hashable = None
        self._witnesses: Witnesses | Deferred | None = None

    @property
    def gap(self) -> float:
        """The bracket's width."""
        return self.upper - self.lower

    def witness(self) -> Network:
        """A precise network, within a contamination of `upper`, in which `rival` is as good."""
        if self._witnesses is None:
            raise LimitExceeded("there is no witness: no contamination was seen to change the best")
        return self._witnesses.network(0, "lower")

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        fields = {name: getattr(self, name) for name in ("best", "rival", "lower", "upper")}
        return {**fields, "status": self.status.name.lower()}

    def _title(self) -> str:
        return f"Contamination that the best survives, for {self._question.describe()}"

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        rival = "" if self.rival is None else str(self.rival)
        row = [str(self.best), f"{self.lower:.6g}", f"{self.upper:.6g}", rival]
        return ["best", "lower", "upper", "rival"], [row]

    def _verdict(self) -> str:
        return f"Guaranteed: {self.status.value}."


class _Lead(Functions):
    """The best option's lead over each rival. One that is lost ends the search."""

    is_sign_enough = True

    def covered(self, outer: Floats, inner: Floats, sizes: Floats, tolerance: float) -> Flags:
        return np.full(len(inner), inner.min() <= 0)


@documents_limits
def robustness(
    net: Network,
    target: Target,
    evidence: Evidence | None = None,
    *,
    utilities: Utilities | None = None,
    nodes: Iterable[str] | None = None,
    keep_zeros: bool = False,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Robustness:
    """The largest contamination under which the most probable state stays so, as a bracket.

    Here `tolerance` is the bracket's, by default 1e-4, and `progress` is called after each trial.
    `work_limit` is for each trial.

    Parameters
    ----------
    net : Network
        A precise network.
    target : str or list of str
        A variable, or several for their joint states.
    evidence : mapping, optional
        The state of each observed variable. A list of states means one of these.
    utilities : mapping, optional
        Options, as for `decide`. The bracket is then that of the best option.
    nodes, keep_zeros : optional
        As for `contaminate`.
    {progress}
    {limits}

    Returns
    -------
    Robustness
        The bracket, the best state or option, and its rival.

    Raises
    ------
    QueryError
        If the network is imprecise, a name is unknown, or an argument is invalid.
    ImpossibleEvidence
        If the evidence has probability zero.
    LimitExceeded
        If a limit strikes before the best is known.
    Interrupted
        On Ctrl-C. Its `result` is the answer so far.

    Examples
    --------
    >>> import credal
    >>> found = credal.robustness(credal.example("asia"), "bronc", {"dysp": "yes"})
    >>> found.best, round(found.lower, 2)
    ('yes', 0.15)
    """
    limits.setdefault("tolerance", DEFAULT_TOLERANCE)
    settings, question = start_clock(**limits), parse_question(net, target, evidence)
    if not net.is_precise:
        raise QueryError("robustness starts from a precise network; for a credal one, use decide")
    chosen = nodes if nodes is None or isinstance(nodes, str) else list(nodes)
    contaminate(net, 0, nodes=chosen)
    names, table = (
        states_as_options(question) if utilities is None else parse_options(question, utilities)
    )
    start = choose(question, names, table, "maximality", settings)
    if start.status is not Status.CONVERGED:
        raise LimitExceeded(f"the best is not known: {start.status.value}")
    result, at = (
        Robustness(question, start.options[0], settings.statistics),
        names.index(start.options[0]),
    )
    rivals, lines = names[:at] + names[at + 1 :], leads(table[at], np.delete(table, at, 0))

    def attempt(epsilon: float, own: Settings) -> bool:
        wide = contaminate(net, epsilon, nodes=chosen, keep_zeros=keep_zeros)
        solved: Solved = answer(question._replace(net=wide), _Lead(lines), own, lambda own: own)
        brackets = solved.brackets
        result.status = brackets.status
        if brackets.members and brackets.inner[worst := int(brackets.inner.argmin())] <= 0:
            result.upper, result.rival = epsilon, rivals[worst]
            brackets.members = [brackets.members[worst]]
            result._witnesses = solved.witnesses()
        elif brackets.outer.min() > 0:
            result.lower = epsilon
        else:
            return False
        return True

    if not rivals:
        result.lower, result.status = 1.0, Status.CONVERGED
        return result
    try:
        _bisect(result, attempt, len(start.options) > 1, settings, progress)
    except KeyboardInterrupt:
        result.status = Status.INTERRUPTED
        raise Interrupted(result) from None
    return result


def _bisect(
    result: Robustness,
    attempt: Callable[[float, Settings], bool],
    is_tied: bool,
    settings: Settings,
    progress: Progress | None,
) -> None:
    """Trials that run out of time fence off a middle part, which is tried again at the end."""
    clock, undecided, share = settings.budget, list[float](), 1 / TRIALS_LEFT
    todo, reason = [0.0] if is_tied else [1.0], Status.TIME_LIMIT
    tolerance = max(settings.tolerance, FINEST_TOLERANCE)
    while result.gap > (narrow := max(tolerance * result.upper, SMALLEST_EPSILON)):
        undecided = [epsilon for epsilon in undecided if result.lower < epsilon < result.upper]
        sides = [(result.lower, min(undecided, default=result.upper))]
        sides.append((max(undecided, default=result.lower), result.upper))
        low, high = max(sides, key=lambda side: side[1] - side[0])
        if high - low <= max(narrow / 2, (max(undecided) - min(undecided)) / 8 if undecided else 0):
            if share == 1 or reason is not Status.TIME_LIMIT:
                break
            undecided, share = [], min(1, 2 * share)
            continue
        if clock.seconds_left <= 0:
            reason = Status.TIME_LIMIT
            break
        epsilon = todo.pop() if todo else _middle(low, high)
        if not attempt(epsilon, settings.with_time(share)._replace(tolerance=0)):
            undecided.append(epsilon)
            reason = Status.TIME_LIMIT if result.status.is_time_limit else result.status
        if progress:
            progress(result)
    else:
        reason = Status.CONVERGED
    result.status = result.statistics.status = reason


def _middle(low: float, high: float) -> float:
    """Evidence that is rare enough survives only 1e-20, so the exponent is halved first."""
    if low == 0:
        return max(min(high / 2, 16 * high * high), SMALLEST_EPSILON)
    return (low + high) / 2 if high < 4 * low else math.sqrt(low) * math.sqrt(high)
