"""Guaranteed answers: an outer bracket that holds the truth, and an inner one that is attained."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from credal.arrays import Floats
from credal.inference.question import Question
from credal.inference.results import StateIntervals, Tabular
from credal.inference.tables import Cells, Table
from credal.inference.witnesses import Deferred, Solved, Witnesses
from credal.model.network import Network
from credal.solver.search._brackets import state_bounds
from credal.solver.statistics import Statistics, Status
from credal.tolerances import CROSSING, EXACT

COLUMNS = ("lower", "inner_lower", "inner_upper", "upper")
NOTED_WIDTH = 0.5  # from here on, an interval is on both sides of even odds


def verdict(exact: bool, gap: float, status: Status) -> str:
    """One sentence on how good a guaranteed answer is."""
    return "Exact." if exact else f"Guaranteed, with a gap of {gap:.2g}: {status.value}."


class Bounds(StateIntervals):
    """Guaranteed bounds on the probability of each state of a target.

    lower <= true lower <= inner_lower, and inner_upper <= true upper <= upper.
    `bounds[state]` is a state's (lower, upper) pair.

    Attributes
    ----------
    target : str or tuple of str
        The variable asked about, or those of a joint query.
    states : tuple
        Its states, in the order of the arrays. For a joint target it holds each variable's
        states, and the arrays have an axis for each.
    lower, upper : ndarray
        The safe answer: the true interval lies inside it.
    inner_lower, inner_upper : ndarray
        Values that some member attains, or NaN if a limit left no member.
    gap : float
        The largest distance between an outer and its inner value.
    exact : bool
        Whether every end is settled to 1e-9 of itself.
    status : Status
        Why the search stopped.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> bounds = credal.query(net, "smoke")
    >>> [round(end, 6) for end in bounds["yes"]], bounds.exact
    ([0.475, 0.525], True)
    """

    _columns = COLUMNS

    def __init__(self, question: Question, solved: Solved) -> None:
        brackets = solved.brackets
        ends, self.gap, self.exact = state_bounds(
            brackets.outer, brackets.inner, bool(brackets.members), brackets.rounding
        )
        lower, inner_lower, inner_upper, upper = ends
        self.status, self.statistics = brackets.status, brackets.statistics
        super().__init__(question, lower, upper)
        self.inner_lower, self.inner_upper = self._shaped(inner_lower), self._shaped(inner_upper)
        self._witnesses = solved.witnesses()

    @classmethod
    def of_ends(
        cls,
        question: Question,
        ends: Sequence[Floats] | Floats,
        witnesses: Any,
        status: Status,
        statistics: Statistics,
    ) -> "Bounds":
        """An answer that was found together with others.

        Parameters
        ----------
        question : Question
            What was asked.
        ends : sequence of ndarray
            The lower, inner lower, inner upper and upper values.
        witnesses : Witnesses
            The members that attain the inner ones.
        status : Status
            Why the work stopped.
        statistics : Statistics
            What it took.

        Returns
        -------
        Bounds
            The answer.
        """
        bounds, (lower, low, high, upper) = cls.__new__(cls), ends
        bounds.gap, bounds.exact = 0.0, True
        if lower is not upper:
            outer, inner = np.concatenate([lower, -upper]), np.concatenate([low, -high])
            (lower, low, high, upper), bounds.gap, bounds.exact = state_bounds(
                outer, inner, True, CROSSING
            )
        StateIntervals.__init__(bounds, question, lower, upper)
        bounds.inner_lower, bounds.inner_upper = bounds._shaped(low), bounds._shaped(high)
        bounds._witnesses, bounds.status, bounds.statistics = witnesses, status, statistics
        return bounds

    def witness(self, state: object, side: str) -> Network:
        """The precise network that attains a state's inner value.

        Parameters
        ----------
        state : str or tuple of str
            A state of the target; a tuple for a joint one.
        side : {"lower", "upper"}
            The end to attain.

        Returns
        -------
        Network
            A member of the credal network.

        Raises
        ------
        QueryError
            If the state or the side is unknown.
        LimitExceeded
            If a limit left no member.

        Examples
        --------
        >>> import credal
        >>> net = credal.contaminate(credal.example("asia"), 0.05)
        >>> member = credal.query(net, "smoke").witness("yes", "upper")
        >>> member["smoke"].table.round(6).tolist()
        [0.525, 0.475]
        """
        return self._witnesses.network(self._question.position(state), side)

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        return {**super().to_dict(), **_quality(self), **self._noted()}

    @property
    def note(self) -> str:
        """Empty, unless an interval is wide and rests on rows that missing cells widened."""
        return self._question.note() if (self.upper - self.lower).max() >= NOTED_WIDTH else ""

    def _shown(self) -> tuple[str, ...]:
        return ("lower", "upper") if self.exact or not self._witnesses.members else COLUMNS

    def _verdict(self) -> str:
        return verdict(self.exact, self.gap, self.status)


class Bracket(Tabular):
    """Guaranteed bounds on one number. It unpacks as (lower, upper).

    Attributes
    ----------
    lower, upper : float
        The safe answer: the true interval lies inside it.
    inner_lower, inner_upper : float
        Values that some member attains, or NaN if a limit left no member.
    gap : float
        The largest distance between an outer and its inner value.
    exact : bool
        Whether every end is settled to 1e-9 of itself.
    status : Status
        Why the search stopped.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> lower, upper = credal.expectation(net, "smoke", [100, 0])
    >>> round(lower, 6), round(upper, 6)
    (47.5, 52.5)
    """

    def __init__(self, title: str, solved: Solved) -> None:
        self._heading, brackets = title, solved.brackets
        self._witnesses: Witnesses | Deferred = solved.witnesses()
        self.status, self.statistics = brackets.status, brackets.statistics
        outer, inner = brackets.outer, brackets.inner
        if not brackets.members:
            inner = np.full(2, np.nan)
        self.lower, self.upper = (outer * (1, -1) + 0.0).tolist()
        self.inner_lower, self.inner_upper = (inner * (1, -1) + 0.0).tolist()
        self.gap: float = self.upper - self.lower
        self.exact = False
        if brackets.members:
            self.gap = max(self.inner_lower - self.lower, self.upper - self.inner_upper)
            self.exact = all(
                end.outer >= end.just_below(EXACT) for end in map(brackets.peek, (0, 1))
            )

    @classmethod
    def of_ends(
        cls,
        title: str,
        ends: Sequence[float],
        members: Sequence[Callable[[], Network]],
        status: Status,
        statistics: Statistics,
    ) -> "Bracket":
        """A bracket that was found together with others.

        Parameters
        ----------
        title : str
            What it is of.
        ends : sequence of float
            The lower, inner lower, inner upper and upper values. The inner ones may be NaN.
        members : sequence of callable
            What makes the witness of each inner value, if there are any.
        status : Status
            Why the work stopped.
        statistics : Statistics
            What it took.

        Returns
        -------
        Bracket
            The answer.
        """
        bracket, (lower, low, high, upper) = cls.__new__(cls), (float(end) + 0.0 for end in ends)
        bracket._heading, bracket._witnesses = title, Deferred(members)
        bracket.status, bracket.statistics = status, statistics
        bracket.lower, bracket.inner_lower, bracket.inner_upper, bracket.upper = (
            lower,
            low,
            high,
            upper,
        )
        pairs = [(lower, low), (high, upper)] if members else [(lower, upper)]
        gaps = [(b - a, min(abs(a), abs(b))) for a, b in pairs if a != b]
        bracket.gap = max([gap for gap, _ in gaps], default=0.0)
        bracket.exact = all(gap <= EXACT * size for gap, size in gaps)
        return bracket

    def witness(self, side: str) -> Network:
        """The precise network that attains an inner value.

        Parameters
        ----------
        side : {"lower", "upper"}
            The end to attain.

        Returns
        -------
        Network
            A member of the credal network.

        Raises
        ------
        QueryError
            If the side is unknown.
        LimitExceeded
            If a limit left no member.

        Examples
        --------
        >>> import credal
        >>> net = credal.contaminate(credal.example("asia"), 0.05)
        >>> member = credal.expectation(net, "smoke", [100, 0]).witness("lower")
        >>> member["smoke"].table.round(6).tolist()
        [0.475, 0.525]
        """
        return self._witnesses.network(0, side)

    def __iter__(self) -> Iterator[float]:
        return iter((self.lower, self.upper))

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        return {**{name: _plain(getattr(self, name)) for name in COLUMNS}, **_quality(self)}

    def _title(self) -> str:
        return self._heading

    def _text(self, name: str) -> str:
        return f"{getattr(self, name):.6g}"

    def _table(self) -> Table:
        return Table(COLUMNS, [[getattr(self, name) for name in COLUMNS]])

    def _cells(self) -> Cells:
        shown = ["lower", "upper"] if self.exact or not self._witnesses.members else [*COLUMNS]
        return shown, [[self._text(name) for name in shown]]

    def _verdict(self) -> str:
        return verdict(self.exact, self.gap, self.status)


class Probability(Bracket):
    """The `Bracket` of a probability, with all its attributes.

    Attributes
    ----------
    log_lower, log_upper : float
        The natural logarithms of `lower` and `upper`, which survive underflow.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> found = credal.probability(credal.example("asia"), {"smoke": "yes"})
    >>> round(found.lower, 4), round(found.log_lower, 4)
    (0.5, -0.6931)
    """

    def __init__(self, title: str, solved: Solved, note: str = "") -> None:
        super().__init__(title, solved)
        self._note = note if self.upper - self.lower >= NOTED_WIDTH else ""
        low, high = map(solved.brackets.peek, (0, 1))
        ends = low.outer, low.inner, high.inner, high.outer
        self._logs = {name: abs(end).log() for name, end in zip(COLUMNS, ends, strict=True)}
        self.log_lower, self.log_upper = self._logs["lower"], self._logs["upper"]

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        logs = {"log_lower": _plain(self.log_lower), "log_upper": _plain(self.log_upper)}
        return {**super().to_dict(), **logs, **self._noted()}

    @property
    def note(self) -> str:
        """Empty, unless the interval is wide and rests on rows that missing cells widened."""
        return self._note

    def _table(self) -> Table:
        columns = (*COLUMNS, "log_lower", "log_upper")
        return Table(columns, [[getattr(self, name) for name in columns]])

    def _text(self, name: str) -> str:
        return probability_text(getattr(self, name), self._logs[name])


def probability_text(value: float, logarithm: float) -> str:
    """Six digits, even of a probability that is too small for a float."""
    digits = logarithm / np.log(10)
    return (
        f"{10 ** (digits % 1):.6g}e{int(digits // 1)}"
        if -np.inf < digits < -300
        else f"{value:.6g}"
    )


def _plain(number: float) -> float | None:
    return number if np.isfinite(number) else None


def _quality(result: Bounds | Bracket) -> dict[str, Any]:
    status = result.status.name.lower()
    return {"guaranteed": True, "gap": _plain(result.gap), "exact": result.exact, "status": status}
