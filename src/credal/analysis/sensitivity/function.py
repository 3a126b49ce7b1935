"""The posterior as a function of one entry."""

import itertools
import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from credal.analysis.sensitivity.entries import Entry, Row, in_solver, skeleton
from credal.arrays import Floats, frozen
from credal.errors import QueryError
from credal.inference.question import Question
from credal.inference.results import Tabular
from credal.inference.tables import Cells, Table
from credal.inference.untied import task_of
from credal.model.expansion import in_tables
from credal.model.network import Network
from credal.model.node import States
from credal.model.rows import Rows
from credal.solver.derivatives import unpruned_problem, weighed_posterior
from credal.solver.numerics._real import Number
from credal.solver.problem._problem import Problem
from credal.solver.solve import Settings
from credal.tolerances import FINEST_TOLERANCE

State = str | States


class Threshold(NamedTuple):
    """At `value`, `state` takes over from `previous`, as the entry moves away from its own."""

    value: float
    state: State
    previous: State
    side: str  # "below" or "above" the entry's own value


class SensitivityFunction(Tabular):
    """Each state's posterior as (a·x + b) / (c·x + d), where x is the value of one entry.

    If the evidence is impossible at x = 0 or x = 1, the function has its limit there.

    Attributes
    ----------
    entry : Entry
        The `node`, `state`, `given`, `label`, `value` and `derivative` of x.
    states : tuple
        The target's states; for a joint target, each is a tuple.
    state : str or tuple of str
        The one that was asked about.
    coefficients : ndarray
        A row of a, b, c and d for each state. The larger of d and c + d is one.
    best : str or tuple of str
        The most probable state at the entry's own value.
    thresholds : list of Threshold
        Each `value` between 0 and 1 at which the most probable state changes, in rising order. Its
        `side` is "below" or "above" the entry's own value. As x moves that way, `state` takes
        over there from `previous`.
    statistics : Statistics
        What the solver did.

    Examples
    --------
    >>> import credal
    >>> found = credal.sensitivity(credal.example("asia"), "lung", "yes", {"xray": "yes"})
    >>> curve = found.function("smoke", "yes")
    >>> round(curve(0.9), 4), curve.best, [round(own.value, 4) for own in curve.thresholds]
    (0.6218, 'no', [0.5266])
    """

    def __init__(
        self, question: Question, cell: int, entry: Entry, ends: "Ends", settings: Settings
    ) -> None:
        self._question, self._cell, self._ends = question, cell, ends
        self.entry, self.statistics = entry, settings.statistics
        self.states: tuple[State, ...] = tuple(
            own if question.joint else own[0] for own in question.states()
        )
        self.state = self.states[cell]
        largest = max(ends.totals)
        low, high = (float(total / largest) for total in ends.totals)
        at_zero, at_one = low * ends.posteriors[0], high * ends.posteriors[1]
        columns = np.broadcast_arrays(at_one - at_zero, at_zero, high - low, low)
        self.coefficients: Floats = frozen(np.column_stack(columns))
        values, are_below, cells = zip(*ends.leaders(), strict=True)
        leaders = [self.states[own] for own in cells]
        self.best = leaders[sum(are_below[1:])]
        changes = zip(values[1:], are_below[1:], itertools.pairwise(leaders), strict=True)
        self.thresholds = [
            Threshold(x, left, right, "below") if is_below else Threshold(x, right, left, "above")
            for x, is_below, (left, right) in changes
        ]

    def __call__(self, value: float, state: object = None) -> float:
        """The posterior of `state`, by default the one asked about, with the entry at `value`."""
        cell = self._cell if state is None else self._question.position(state)
        return float(self.posterior(value)[cell])

    def posterior(self, value: float) -> Floats:
        """The posterior of each of the `states`.

        Parameters
        ----------
        value : float
            That of the entry.

        Returns
        -------
        ndarray
            A probability for each state.

        Raises
        ------
        QueryError
            If the value is not a probability.

        Examples
        --------
        >>> import credal
        >>> found = credal.sensitivity(credal.example("asia"), "lung", "yes")
        >>> found.function("smoke", "yes").posterior(1).round(4).tolist()
        [0.1, 0.9]
        """
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise QueryError(f"an entry's value must be a number between 0 and 1, not {value!r}")
        return self._ends.posterior(float(value))

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        return {
            "entry": self.entry.to_dict(),
            "states": list(self.states),
            "state": self.state,
            "coefficients": self.coefficients.tolist(),
            "best": self.best,
            "thresholds": [own._asdict() for own in self.thresholds],
        }

    def _title(self) -> str:
        x = f"x = {self.entry.label}, now {self.entry.value:.6g}"
        return f"P({self._question.describe()}) = (a x + b) / (c x + d), for {x}"

    def _table(self) -> Table:
        rows = zip(map(words, self.states), *self.coefficients.T, strict=True)
        return Table(("state", "a", "b", "c", "d"), rows)

    def _cells(self) -> Cells:
        return self._table().cells(count=len(self.states))

    def _verdict(self) -> str:
        changes = [
            f"{words(own.state)} takes over {own.side} x = {own.value:.6g}"
            for own in self.thresholds
        ]
        rest = "; ".join(changes) or "no x changes that"
        return f"The most probable state is {words(self.best)}; {rest}."


def words(state: State) -> str:
    """A state of a target, joint or not."""
    return state if isinstance(state, str) else ", ".join(state)


class Ends(NamedTuple):
    """The evidence's weight and the posterior, with the entry at 0 and at 1.

    Every value between mixes these two, with no subtraction.
    """

    totals: tuple[Number, Number]
    posteriors: tuple[Floats, Floats]
    shares: tuple[float, float]  # in the network as it is: the rest of the row, and the entry

    def posterior(self, value: float) -> Floats:
        """That with the entry at this value."""
        low, high = self.totals[0] * (1 - value), self.totals[1] * value
        total = low + high
        return float(low / total) * self.posteriors[0] + float(high / total) * self.posteriors[1]

    def leaders(self) -> Iterator[tuple[float, bool, int]]:
        """From 0 to 1, each value at which a cell becomes the most probable, and that cell.

        Between them is whether it is below the entry's own, since near 1 both may round alike.
        """
        low, high = self.posteriors
        # Each cell is a line in the odds of the mixture. Those equal but for rounding do not cross.
        tied = np.flatnonzero(low >= low.max() * (1 - FINEST_TOLERANCE))
        leader = int(tied[high[tied].argmax()])
        yield 0.0, True, leader
        while len(rivals := np.flatnonzero(high > high[leader] * (1 + FINEST_TOLERANCE))):
            leads, gains = (low[leader] - low[rivals]).clip(0), high[rivals] - high[leader]
            with np.errstate(over="ignore"):  # such a rival is never the first
                odds = leads / gains
            first = np.flatnonzero(odds <= odds.min() * (1 + FINEST_TOLERANCE))
            at = first[gains[first].argmax()]
            weight, leader = self.totals[0] * float(odds[at]), int(rivals[at])
            is_below = weight * self.shares[0] < self.totals[1] * self.shares[1]
            yield float(weight / (weight + self.totals[1])), is_below, leader


def ends_of(question: Question, rows: list[Row], state: int, settings: Settings) -> Ends:
    """The ends for an entry that is in all these rows."""
    tables, graph = in_tables(question.net), question.net.derived(skeleton)

    def problem_in(net: Network) -> Problem:
        """Each has the same nodes, so their probabilities of the evidence lack the same factor."""
        return unpruned_problem(task_of(question._replace(net=net)), graph, settings.budget)

    bearing = {variable for variable, _, _ in problem_in(tables).graph()}
    places = [in_solver(question.net, *row) for row in rows]
    places = [place for place in places if place[0] in bearing] or places[:1]
    if len({variable for variable, _ in places}) > 1:
        raise QueryError(
            "this entry is shared by several tables or links that bear on the target, so the"
            " posterior is no ratio of linear functions of it; for its range over an interval,"
            " give the shared row that interval and use query"
        )
    node, moved = tables.nodes[places[0][0]], [row for _, row in places]
    is_own = np.arange(len(node.states)) == state
    rest = np.where(is_own, 0, node.rows.lower[moved[0]])
    shares = float(rest.sum()), float(node.rows.lower[moved[0], state])
    if not rest.any():
        rest = 1.0 - is_own

    def end(row: Floats) -> tuple[Number, Floats]:
        table = node.rows.lower.copy()
        table[moved] = row
        problem = problem_in(tables.replace(node.with_rows(Rows(table, table))))
        return weighed_posterior(problem, math.prod(question.shape), settings)

    low, high = end(rest / rest.sum()), end(1.0 * is_own)
    # Where one end rules the evidence out, the entry cancels from the ratio.
    low, high = low if low[0] else high, high if high[0] else low
    return Ends((low[0], high[0]), (low[1], high[1]), shares)
