"""Commands that take a CSV file of cases."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from credal.analysis import batches
from credal.analysis.classification import Choice, Classification, Scores, undominated
from credal.analysis.sharing import shared_query
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options
from credal.cli.stopping import Stop
from credal.cli.streaming import stream
from credal.errors import CredalError, QueryError
from credal.inference.limits import Limits, start_clock
from credal.io.datasets.observations import Case, Observed, open_cases
from credal.model.network import Network
from credal.model.node import States
from credal.progress import progress_bar


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    for name, run in (("batch", _batch), ("classify", _classify)):
        parser = shared.add_command(commands, name, run)
        shared.add_network(parser)
        add = parser.add_argument
        add("cases", help="a CSV file with a column for each observed variable")
        add("--target", "-t", required=True, help="its own column is never evidence")
        add("--ignore", action="append", default=[], metavar="COLUMN", help="such as an id")
        add("--jobs", "-j", type=int, default=1, help="processes (%(default)s)")
        for add_more in (output.add_csv, shared.add_reading, shared.add_limits):
            add_more(parser)
    shared.add_json(parser)


def _batch(options: Options) -> int:
    """A target's bounds for each case in a CSV file."""
    net = shared.network(options)
    states = net[options.target].states
    names = [f"{side} {state}" for state in states for side in ("lower", "upper")]
    return _run(net, options, _bounds, _Table([*names, "gap", "exact", "status"]))


def _bounds(net: Network, pair: tuple[str, Observed], limits: Limits) -> tuple[object, ...]:
    """Only the cells, since a whole result holds its witnesses."""
    bounds = shared_query(net, pair[0], dict(pair[1]), limits)
    ends = [
        end for own in zip(bounds.lower.tolist(), bounds.upper.tolist(), strict=True) for end in own
    ]
    return (*ends, bounds.gap, bounds.exact, bounds.status.name.lower())


def _classify(options: Options) -> int:
    """The undominated classes for each case in a CSV file, and how well they do."""
    net = shared.network(options)
    kind = Classification if options.json else Scores  # JSON lists every row
    scores = kind(net, options.target)

    def cells(choice: Choice) -> list[object]:
        return ["|".join(choice.classes), choice.exact]

    table = _Table(
        ["classes", "exact"], cells, scores.add, bool(options.output or not options.json)
    )
    status = _run(net, options, undominated, table)
    if options.output or options.json:
        output.show(scores, options)
    return status


@dataclass
class _Table:
    """The columns that a command adds to each case. `note` sees every label and result."""

    names: list[str]
    cells: Callable[[Any], Sequence[object]] = tuple
    note: Callable[[States | None, Any], None] = lambda label, result: None
    is_shown: bool = True
    count: int = 0
    failed: int = 0

    def rows(self, header: list[str], results: Iterable[tuple[Case, Any]]) -> Iterator[list[Any]]:
        yield [*header, *self.names, "error"]
        for case, result in results:
            self.note(case.label, result)
            self.count += 1
            if isinstance(result, CredalError):
                self.failed += 1
                yield [*case.cells, *[""] * len(self.names), str(result)]
            else:
                yield [*case.cells, *self.cells(result), ""]


def _run(net: Network, options: Options, work: batches.Work[Any], table: _Table) -> int:
    """Write each case with its result or its error, and return the exit status."""
    if options.jobs < 1:
        raise QueryError("--jobs must be at least 1")
    target, limits = net[options.target].name, cast("Limits", shared.limits(options))
    start_clock(**limits)
    answer = partial(
        batches.attempt, net, work, batches.shared(limits) if options.jobs > 1 else limits
    )
    stop = Stop(is_printing=not options.output)
    with open_cases(options.cases, net, target, options.ignore, **shared.reading(options)) as cases:
        total = cases.count()
        # Rows that go to the terminal show the progress, and a bar would break them up.
        has_bar = bool(options.output) or not table.is_shown or not sys.stdout.isatty()
        with (
            stop.listening(),
            output.csv_writer(options.output) as write,
            closing(stream(cases, target, answer, len(table.names), options.jobs, stop)) as results,
            progress_bar(has_bar, iterable=results, total=total, unit=" cases") as counted,
        ):
            write(row for row in table.rows(cases.names, counted) if table.is_shown)
    if table.count < total:
        output.complain(f"stopped; the output has the first {table.count:,} of {total:,} cases")
    if table.failed:
        output.complain(
            f"{table.failed:,} of {table.count:,} cases have no result; see their errors"
        )
    return stop.status or bool(table.failed)
