"""Commands that take a CSV file of cases."""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from typing import Any, cast

from credal.analysis.batches import Work, query_pair
from credal.analysis.classification import Classification, run_cases, undominated
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options
from credal.errors import CredalError, Interrupted, QueryError
from credal.inference.bounds import Bounds
from credal.inference.limits import Limits
from credal.io.observations import Case, read_cases
from credal.model.network import Network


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

    def cells(bounds: Bounds) -> list[object]:
        ends = [end for state in states for end in bounds[state]]
        return [*ends, bounds.gap, bounds.exact, bounds.status.name.lower()]

    return _run(net, options, query_pair, [*names, "gap", "exact", "status"], cells)[0]


def _classify(options: Options) -> int:
    """The undominated classes for each case in a CSV file, and how well they do."""
    net, names = shared.network(options), ["classes", "exact"]
    status, cases, results = _run(
        net, options, undominated, names, lambda d: ["|".join(d.options), d.exact]
    )
    if options.output or options.json:
        output.show(Classification(options.target, cases, results), options)
    return status


def _run(
    net: Network,
    options: Options,
    work: Work[Any],
    names: list[str],
    cells: Callable[[Any], Sequence[object]],
) -> tuple[int, list[Case], list[Any]]:
    """Write each case with its result or its error, even after Ctrl-C."""
    if options.jobs < 1:
        raise QueryError("--jobs must be at least 1")
    target, limits = net[options.target].name, cast("Limits", shared.limits(options))
    header, cases = read_cases(options.cases, net, options.ignore, **shared.reading(options))
    is_quiet = getattr(options, "json", False) and not options.output
    with output.csv_writer(options.output) as write, _pool(options.jobs) as pool:
        try:
            results, status = run_cases(net, work, target, cases, pool, True, limits), 0
        except Interrupted as stop:
            results, status = stop.result, output.INTERRUPTED
        rows: list[Sequence[object]] = [[*header, *names, "error"]]
        for case, own in zip(cases, results, strict=True):
            is_error = isinstance(own, CredalError)
            rows.append(
                [*case.cells, *([*[""] * len(names), str(own)] if is_error else [*cells(own), ""])]
            )
        write([] if is_quiet else rows)
    if failed := sum(isinstance(own, CredalError) for own in results):
        output.complain(f"{failed:,} of {len(results):,} cases have no result; see their errors")
    return status or bool(failed), cases, results


def _pool(jobs: int) -> Any:
    if jobs == 1:
        return nullcontext()
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(jobs, context, signal.signal, (signal.SIGINT, signal.SIG_DFL))
