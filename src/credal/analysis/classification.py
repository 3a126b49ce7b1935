"""For each row of a data set, the classes that no other dominates."""

import math
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from statistics import fmean
from typing import Any, TypeVar, Unpack

from credal.analysis.batches import Work, run_many
from credal.analysis.decisions import Decision, choose, states_as_options
from credal.errors import CredalError, Interrupted
from credal.inference.limits import Limits, start_clock
from credal.inference.question import check_network, parse_question
from credal.inference.results import Tabular
from credal.io.frames import Data
from credal.io.observations import Case, read_cases
from credal.model.network import Network

_Result = TypeVar("_Result")
MEASURES = ("determinacy", "single_accuracy", "set_accuracy", "coverage")


class Classification(Tabular):
    """`classes` has each row's undominated classes; a row in `errors` has none.

    `determinacy` is the share of rows with one class. Of the rows with a label, `single_accuracy`
    is the share of those that is right, `set_accuracy` the share of the others whose set has the
    label, and `coverage` that of all. Each is NaN where no row counts.
    """

    def __init__(
        self, target: str, cases: Sequence[Case], results: Sequence[Decision | CredalError]
    ) -> None:
        self._target = target
        self.errors = {row: own for row, own in enumerate(results) if isinstance(own, CredalError)}
        self.classes = [own.options if isinstance(own, Decision) else () for own in results]
        self.exact = all(own.exact for own in results if isinstance(own, Decision))
        hits = [
            (len(classes) == 1, label[0] in classes)
            for case, classes in zip(cases, self.classes, strict=True)
            if classes and len(label := case.states.get(target, ())) == 1
        ]
        self.determinacy = _share([len(classes) == 1 for classes in self.classes if classes])
        self.single_accuracy = _share([is_hit for is_single, is_hit in hits if is_single])
        self.set_accuracy = _share([is_hit for is_single, is_hit in hits if not is_single])
        self.coverage = _share([is_hit for _, is_hit in hits])

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        measures = {name: dict(self._measures()).get(name) for name in MEASURES}
        errors = {row: str(error) for row, error in self.errors.items()}
        return {**measures, "exact": self.exact, "classes": self.classes, "errors": errors}

    def _measures(self) -> list[tuple[str, float]]:
        return [(name, value) for name in MEASURES if not math.isnan(value := getattr(self, name))]

    def _title(self) -> str:
        failed = f", of which {len(self.errors):,} failed" if self.errors else ""
        return f"{self._target} in {len(self.classes):,} rows{failed}"

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        return ["measure", "value"], [[name, f"{value:.1%}"] for name, value in self._measures()]

    def _verdict(self) -> str:
        return "Exact." if self.exact else "A limit was reached, so some sets may be too large."


def _share(flags: list[bool]) -> float:
    return fmean(flags) if flags else math.nan


def classify(
    net: Network,
    target: str,
    data: Data,
    *,
    ignore: str | Collection[str] = (),
    missing: str | Collection[str] = (),
    encoding: str | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    **limits: Unpack[Limits],
) -> Classification:
    """The states of `target` than which no other is more probable in every member, for each row.

    The target's own column, if there is one, has the labels. An empty cell is unobserved. The
    limits are for each row. See `learn` for the data, and `query_many` for the executor.
    """
    check_network(net)
    target, cases = net[target].name, read_cases(data, net, ignore, missing, encoding)[1]
    try:
        results = run_cases(net, undominated, target, cases, executor, progress, limits)
    except Interrupted as stop:
        raise Interrupted(Classification(target, cases, stop.result)) from None
    return Classification(target, cases, results)


def undominated(net: Network, pair: Any, limits: Limits) -> Decision:
    """The choice among a target's states, for a (target, evidence) pair."""
    settings, question = start_clock(**limits), parse_question(net, *pair)
    return choose(question, *states_as_options(question), "maximality", settings)


def run_cases(
    net: Network,
    work: Work[_Result],
    target: str,
    cases: Sequence[Case],
    executor: Executor | None,
    progress: bool,
    limits: Limits,
) -> list[_Result | CredalError]:
    """Work on each case, with its other variables as the evidence. Equal cases are done once."""
    keys = [tuple(pair for pair in case.states.items() if pair[0] != target) for case in cases]
    distinct = dict.fromkeys(key for key, case in zip(keys, cases, strict=True) if not case.fault)

    def spread(results: list[_Result | CredalError]) -> list[_Result | CredalError]:
        by_key = dict(zip(distinct, results, strict=True))
        return [case.fault or by_key[key] for key, case in zip(keys, cases, strict=True)]

    pairs = [(target, dict(key)) for key in distinct]
    try:
        return spread(run_many(net, work, pairs, executor, progress, limits))
    except Interrupted as stop:
        raise Interrupted(spread(stop.result)) from None
