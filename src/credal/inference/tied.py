"""Brackets over the members in which the rows of each shared name are equal.

The untied answer is an outer bound, and often has a witness that is tied already. Where it is not,
the shared sets are searched by boxes.
"""

import copy
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from credal._budget import OutOfMemory
from credal.inference.lifting import Lifting, check_stop
from credal.inference.limits import Progress
from credal.inference.narrowing import Narrowing, Uses, commonest, tying, uses_in
from credal.inference.rewriting import Rewritten, to_tables
from credal.inference.untied import solve_untied, suits_elimination, task_of
from credal.inference.witnesses import Solved
from credal.model.network import Network
from credal.model.rows import Rows
from credal.solver import parameters
from credal.solver.problem._presolve import Presolve
from credal.solver.problem.objectives import Objectives
from credal.solver.search.state import SearchState
from credal.solver.solve import Settings, run_search, ticker
from credal.solver.statistics import NoMember, Statistics, Status
from credal.solver.ties.affine_search import AffineSearch, Points
from credal.solver.ties.coordinates import Coordinates
from credal.tolerances import NUDGE

UNTIED = "untied rows"


def solve_tied(
    asked: Rewritten, objectives: Objectives, settings: Settings, report: Progress | None
) -> Solved:
    """As `solve_untied`, for a network with shared rows."""
    uses = uses_in(asked.question)
    if all(len(places) == 1 for places in uses.values()):
        return solve_untied(
            asked.then(partial(tying, uses=uses, points={})), objectives, settings, report
        )
    search = _Search(asked, uses, objectives, settings, report)
    run_search(search.brackets, search.run)
    return search.solved


class _Search:
    """A member is the number of an objective, for which `_makers` makes the witness."""

    def __init__(
        self,
        asked: Rewritten,
        uses: Uses,
        objectives: Objectives,
        settings: Settings,
        report: Progress | None,
    ) -> None:
        self._asked, self._uses, self._objectives, self._settings = (
            asked,
            uses,
            objectives,
            settings,
        )
        self._question = asked.question._replace(likelihoods={})  # their nodes stay, until the end
        own = copy.copy(objectives)
        self.brackets = SearchState(own, settings.tolerance, settings.budget, settings.statistics)
        self.brackets.keep_cells(np.arange(len(own.values(0))), len(asked.question.net))
        self._makers: dict[int, Callable[[], Network]] = {}
        self.solved = Solved(self.brackets, asked, makers=self._makers)
        self._tick = ticker(self.brackets, report and (lambda _: report(self.solved)))
        nodes = asked.question.net.nodes
        self._sets = {
            name: Coordinates.of(nodes[places[0][0]].parameters, places[0][1])
            for name, places in uses.items()
            if len(places) > 1
        }
        self._known = Points()  # a member of each set, for those that a search cannot place
        self._seconds = settings.budget.seconds_left

    def _quickly(self) -> Settings:
        work = min(self._settings.work_limit, parameters.QUICK_SOLVE)
        return self._settings.with_time(1)._replace(work_limit=work, statistics=Statistics())

    def run(self) -> Status:
        """Untied first and briefly, then by boxes. If they lag behind, untied again at length."""
        whole = self._solve_untied(self._quickly())
        self._narrowing = Narrowing(self._question, self._uses, whole)
        self._try_members(whole)
        if not self.brackets.members:
            return Status.MEMORY_LIMIT_NO_MEMBER
        if not self.brackets.open_ends():
            return Status.CONVERGED
        methods: list[AffineSearch | Lifting] = [
            Lifting(self._narrowing, self._sets, self._settings)
        ]
        methods += filter(None, [self._affine()])
        done, spent, work = (
            set[tuple[int, str]](),
            dict.fromkeys(methods, 0.0),
            float(parameters.FIRST_BOXES),
        )
        turns = Counter[int]()
        may_lag = whole.brackets.status is Status.WORK_LIMIT
        while ends := [
            end
            for end in self.brackets.open_ends()
            if any((end.index, own.phase) not in done for own in methods)
        ]:
            if sum(spent.values()) >= self._settings.work_limit:
                return Status.WORK_LIMIT
            if (
                may_lag
                and self._settings.budget.seconds_left < parameters.LAG_CHECK * self._seconds
            ):
                may_lag = False
                if any(end.outer < whole.brackets.peek(end.index).inner for end in ends):
                    own = self._settings.with_time(parameters.UNTIED_SHARE)
                    self._try_members(self._solve_untied(own._replace(statistics=Statistics())))
                continue
            end = min(ends, key=lambda own: turns[own.index])
            turns[end.index] += 1
            boxes = min(
                (own for own in methods if (end.index, own.phase) not in done),
                key=lambda own: (spent[own] + own.turn_work(work)) / own.share,
            )
            floor, points, regions, may_gain = boxes.advance(end, work)
            if points is not None:
                self._try(points)
            if floor is not None:
                self.brackets.prove(end, floor, boxes.phase)
            if not may_gain:
                done.add((end.index, boxes.phase))
            spent[boxes] += boxes.turn_work(work)
            work = min(parameters.FIRST_BOXES + spent[methods[-1]] / 5, parameters.LONGEST_BOXES)
            self._settings.statistics.nodes += regions
            self._settings.statistics.lap(boxes.phase)
            self._tick()
        return Status.PRECISION_LIMIT if self.brackets.open_ends() else Status.CONVERGED

    def _solve_untied(self, settings: Settings) -> Solved:
        def enter(now: Solved) -> None:
            for index in range(len(self.brackets.outer)):
                self.brackets.prove(
                    self.brackets.end(index), now.brackets.peek(index).outer, UNTIED
                )
            self._tick()

        solved = solve_untied(
            Rewritten(self._question), copy.copy(self._objectives), settings, enter
        )
        self._settings.statistics.add(settings.statistics, False)
        self._settings.statistics._lap = settings.statistics._lap
        enter(solved)
        if solved.brackets.status is Status.INTERRUPTED:
            raise KeyboardInterrupt
        return solved

    def _try_members(self, untied: Solved) -> None:
        """An untied member is tied as it is, or suggests a point: the one that most rows take."""
        indices: dict[int, list[int]] = {}
        for index, member in enumerate(untied.brackets.members):
            indices.setdefault(id(member), []).append(index)
        tied, suggested = list[int](), list[Points]()
        for own in indices.values():
            self._settings.budget.check()
            taken = self._narrowing.taken(untied, own[0], list(self._sets))
            if all((points == points[0]).all() for points in taken.values()):
                tied += own
            else:
                suggested.append(
                    {
                        name: commonest(points, self._sets[name].centre)[0]
                        for name, points in taken.items()
                    }
                )
            self._known = {name: points.mean(0) for name, points in taken.items()}
        for points in suggested:
            self._try(points)
        if tied and (self.brackets.members or not suggested):
            self._adopt(untied, tied, {})
        self._settings.budget.check()

    def _try(self, found: Points) -> None:
        """Solve with the shared rows fixed. Where that rules the evidence out, just beside them."""
        for share in (0, NUDGE):
            points = {
                name: found.get(name, self._known.get(name, own.centre))
                for name, own in self._sets.items()
            }
            for name, own in self._sets.items():
                points[name] = (1 - share) * points[name] + share * (
                    own.centre if own.is_exact else points[name]
                )
            rows = {name: Rows.of_points(point[None]) for name, point in points.items()}
            with suppress(NoMember):
                solved = self._narrowing.solve(rows, copy.copy(self._objectives), self._quickly())
                self._adopt(solved, range(len(solved.brackets.members)), points)
                check_stop(solved.brackets.status)
                return

    def _adopt(self, solved: Solved, indices: list[int] | range, points: Points) -> None:
        back = self._asked.then(partial(tying, uses=self._uses, points=points))
        steps = solved.rewritten.steps_back + back.steps_back
        question = solved.rewritten.question._replace(likelihoods=back.question.likelihoods)
        witnesses = solved.stored_witnesses()._replace(rewritten=Rewritten(question, steps))
        for index in self.brackets.adopt(solved.brackets, indices):
            self._makers[index] = partial(witnesses.member, index)

    def _affine(self) -> AffineSearch | None:
        if suits_elimination(self._question, self._settings):
            question, budget = to_tables(self._question).question, self._settings.budget
            with suppress(OutOfMemory):
                presolve = Presolve(*task_of(question)[:3], budget)
                return AffineSearch.of(question.net, presolve, budget)
        return None
