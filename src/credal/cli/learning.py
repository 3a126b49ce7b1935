"""Commands between networks and data."""

import itertools
import warnings
from typing import Any

from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options, Parser
from credal.errors import QueryError
from credal.inference.sampling import sample
from credal.io.networks.files import save
from credal.learning.bins import Bins
from credal.learning.estimators import Dirichlet, Estimator, ImpreciseDirichlet, MaximumLikelihood
from credal.learning.learn import learn


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = shared.add_command(commands, "learn", _learn)
    add = parser.add_argument
    add("data", help="a CSV file")
    add("--output", "-o", required=True, help="the network file to write")
    structure = parser.add_mutually_exclusive_group(required=True).add_argument
    structure("--arc", nargs=2, action="append", metavar=("PARENT", "CHILD"), help="repeatable")
    structure("--structure", metavar="NETWORK", help="a network whose arcs, states and gates stay")
    structure("--no-arcs", action="store_true", help="every column is independent")
    estimator = parser.add_mutually_exclusive_group().add_argument
    estimator("--s", type=float, default=2, help="of the imprecise Dirichlet model (%(default)s)")
    estimator("--prior", type=float, help="learn a precise network, with this pseudo-count")
    estimator("--maximum-likelihood", action="store_true", help="learn relative frequencies")
    add("--missing-at-random", action="store_true", help="count only the families seen whole")
    add("--fixed", action="append", default=[], metavar="NAME", help="keep its rows; repeatable")
    add("--hidden", action="append", default=[], metavar="NAME", help="never observed; repeatable")
    add_states(parser)
    shared.add_loading(parser)
    shared.add_reading(parser)
    parser = shared.add_command(commands, "sample", _sample)
    shared.add_network(parser)
    parser.add_argument("--samples", "-n", type=int, required=True)
    parser.add_argument("--seed", type=int)
    output.add_csv(parser)


def add_states(parser: Parser) -> None:
    """Arguments that `states` reads."""
    add = parser.add_argument
    add(
        "--bins",
        action="append",
        default=[],
        metavar="[NAME=]COUNT",
        help="cut all numeric columns at their quantiles, or the one named; repeatable",
    )
    add(
        "--edges",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "EDGE"),
        help="cut a column at these numbers; repeatable",
    )
    add(
        "--case",
        choices=["merge", "keep"],
        help="for spellings such as Yes and yes, or 1.1 and 1.10",
    )


def states(options: Options) -> dict[str, Any]:
    """How a column's cells become states, as keywords."""
    return {"bins": _bins(options), "case": options.case}


def _learn(options: Options) -> None:
    """Learn a network's rows from data."""
    missing = "at-random" if options.missing_at_random else "unknown"
    estimator: Estimator = ImpreciseDirichlet(options.s, missing)
    if options.prior is not None:
        estimator = Dirichlet(options.prior)
    elif options.maximum_likelihood:
        estimator = MaximumLikelihood()
    if not options.structure and (options.fixed or options.hidden):
        raise QueryError("--fixed and --hidden need --structure")
    structure = (
        shared.open_network(options.structure, **shared.loading(options))
        if options.structure
        else options.arc or []
    )
    reading = {"fixed": options.fixed, "hidden": options.hidden, **states(options)}
    with warnings.catch_warnings(record=True) as reports:
        net = learn(options.data, structure, estimator, **reading, **shared.reading(options))
    for report in reports:
        output.complain(report.message)
    save(net, options.output)
    print(f"{options.output}: {repr(net).strip('<>')}")


def _bins(options: Options) -> Bins:
    counts = [text.rpartition("=") for text in options.bins]
    rules: list[tuple[str, int | list[float]]]
    try:
        rules = [(name.strip(), int(count)) for name, _, count in counts]
        rules += [(name, list(map(float, edges))) for name, *edges in options.edges]
    except ValueError:
        raise QueryError("expected --bins COUNT, --bins NAME=COUNT or --edges NAME 1.5 2") from None
    by_name = dict(rules)
    if len(rules) == 1 and isinstance(count := by_name.get(""), int):
        return count
    if "" in by_name or len(by_name) < len(rules):
        raise QueryError("give one count of bins for all columns, or name each column once")
    return by_name or None


def _sample(options: Options) -> None:
    """Draw cases from a precise network, as CSV."""
    columns = sample(shared.network(options), options.samples, seed=options.seed)
    with output.csv_writer(options.output) as write:
        write(itertools.chain([columns], zip(*columns.values(), strict=True)))
