"""The imprecise parts behind an answer, and the answer if one of them is fixed at its centre."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from credal._budget import Budget
from credal.arrays import Floats, Ints
from credal.inference.answering import answer
from credal.inference.encoding import encode
from credal.inference.question import Question
from credal.inference.rewriting import centre_of, hidden_parent
from credal.inference.witnesses import SIDES, Witnesses
from credal.model.expansion import expand, in_tables
from credal.model.rows import Rows
from credal.solver import parameters
from credal.solver.diagrams.compiled import Compiled
from credal.solver.diagrams.search import DiagramSearch
from credal.solver.elimination._elimination import Elimination
from credal.solver.elimination.planning import best_plan
from credal.solver.problem._postsolve import restrict
from credal.solver.problem._presolve import Presolve
from credal.solver.problem._problem import Problem
from credal.solver.problem.objectives import Event
from credal.solver.problem.packing import pack
from credal.solver.search.state import SearchState
from credal.solver.solve import Settings, run_search
from credal.solver.statistics import Status

Part = tuple[int, int | None]  # a variable, and one of its parameters or all


class Parts(ABC):
    """Of one state's bounds. `rows` has the imprecise parameters in use, by variable."""

    def __init__(self, question: Question, indicator: Floats, settings: Settings) -> None:
        self._question, self._indicator, self._settings = question, indicator, settings
        self.rows: dict[int, list[int]] = {}

    def attained(self, parts: Sequence[Part], budget: Budget) -> Iterator[tuple[float, float]]:
        """For as many parts as is quick, two values that members have when it is fixed."""
        return iter(())

    @abstractmethod
    def solve(self, part: Part, share_of_time: float) -> SearchState:
        """The brackets with a part fixed."""


class TableParts(Parts):
    """Where the general solver found the bounds."""

    def __init__(
        self, question: Question, indicator: Floats, settings: Settings, found: Witnesses
    ) -> None:
        super().__init__(question, indicator, settings)
        self._witnesses = [found.entries(int(indicator.argmax()), side) for side in SIDES]
        self._tables, self._solved = in_tables(question.net), found.rewritten.question.net
        expansion = question.net.derived(expand)
        self._sources = expansion.sources if expansion else {}
        self._model, budget = self._solved.derived(pack), Budget()
        presolve = Presolve(self._model, question.targets, question.allowed, budget)
        self._problem = Problem(presolve, budget)
        owners = {
            place: (variable, row)
            for variable, places in self._sources.items()
            for row, place in enumerate(places)
        }
        for place in self._in_use():
            variable, row = owners.get(place, place)
            self.rows.setdefault(variable, []).append(row)

    def _in_use(self) -> Iterator[tuple[int, int]]:
        """The tables' imprecise rows that the evidence leaves in use."""
        net, problem = self._tables, self._problem
        for variable in (own for own, _, _ in problem.graph() if own < len(net)):
            own, is_live = net.nodes[variable].rows, np.ones(1, bool)
            for parent in net.parent_positions[variable] if not own.is_precise else ():
                states = range(len(net.nodes[parent].states))
                is_live = np.outer(is_live, np.isin(states, problem.live_states(parent))).ravel()
            for row in np.flatnonzero(is_live & (own.lower != own.upper).any(1)).tolist():
                yield variable, row

    def _span(self, part: Part) -> Ints:
        """A part's entries, among all the model's."""
        (variable, row), spans = part, []
        places: Sequence[Part] = [part]
        if sources := self._sources.get(variable):
            places = sources if row is None else [sources[row]]
        for variable, row in places:
            rows, own = len(self._tables.nodes[variable].rows), cast("int | None", variable)
            while own is not None:
                entries = np.arange(*self._model.entries[own : own + 2])
                spans.append(entries if row is None else entries.reshape(rows, -1)[row])
                own = hidden_parent(self._solved, self._tables, own)
        return np.concatenate(spans)

    def attained(self, parts: Sequence[Part], budget: Budget) -> Iterator[tuple[float, float]]:
        """A witness with a part at its centre is a member of the pinched network."""
        elimination = Elimination(best_plan(self._problem, budget, len(parts)), budget)
        values, centre = self._indicator[self._problem.cells], self._model.centre_entries
        for part in parts:
            budget.check()
            span, found = self._span(part), []
            for entries in self._witnesses:
                kept, entries[span] = entries[span].copy(), centre[span]
                elimination.solve(restrict(self._problem, entries))
                found.append(float(elimination.expectation(values)))
                entries[span] = kept
            yield min(found), max(found)

    def solve(self, part: Part, share_of_time: float) -> SearchState:
        """By a query on the pinched network."""
        (variable, row), net = part, self._question.net
        node, centre = net.nodes[variable], net.derived(centre_of).nodes[variable].parameters.lower
        own = node.parameters
        lower, upper = own.lower.copy(), own.upper.copy()
        chosen = slice(None) if row is None else slice(row, row + 1)
        lower[chosen] = upper[chosen] = centre[chosen]
        shaped = {at: kept for at, kept in own.shaped.items() if row not in (None, at)}
        pinched = net.replace(node.with_parameters(Rows(lower, upper, shaped)))
        asked, settings = (
            self._question._replace(net=pinched),
            self._settings.with_time(share_of_time),
        )
        return answer(asked, Event(self._indicator), settings, lambda own: own.brackets)


class EventParts(Parts):
    """Where shared trees gave the bounds. The same trees serve whatever is fixed."""

    def __init__(self, question: Question, indicator: Floats, settings: Settings) -> None:
        super().__init__(question, indicator, settings)
        self._problem, origins = encode(question)
        self._events = {origin: event for event, origin in enumerate(origins)}
        for (variable, row), ends in zip(origins, self._problem.ends, strict=True):
            if ends[:2] != ends[2:]:
                self.rows.setdefault(variable, []).append(row)
        self._compiled: Compiled | None = None

    def solve(self, part: Part, share_of_time: float) -> SearchState:
        """With its events' ranges shrunk to their middles."""
        (variable, row), problem, settings = part, self._problem, self._settings
        ends, budget = list(problem.ends), settings.budget
        for own in self.rows[variable] if row is None else [row]:
            low_no, low, high_no, high = ends[event := self._events[variable, own]]
            ends[event] = ((low_no + high_no) / 2, (low + high) / 2) * 2
        brackets = SearchState(
            Event(self._indicator), settings.tolerance, budget, settings.statistics
        )

        def search() -> Status:
            self._compiled = self._compiled or problem.compiled(budget)
            self._compiled.finish()
            pinched = problem._replace(ends=ends)
            trees = DiagramSearch(
                pinched, self._compiled, brackets, settings.work_limit, budget.check
            )
            status = trees.run(share_of_time * budget.seconds_left * parameters.WORK_PER_SECOND)
            return Status.TIME_LIMIT if status is Status.RUNNING else status

        if run_search(brackets, search).status is Status.INTERRUPTED:
            raise KeyboardInterrupt
        return brackets
