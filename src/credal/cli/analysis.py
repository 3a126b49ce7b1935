"""Commands for choosing, and for justifying the choice."""

from functools import partial

import numpy as np

from credal import plot
from credal.analysis.assignments.most_probable import most_probable
from credal.analysis.criteria import CRITERIA
from credal.analysis.decisions import decide
from credal.analysis.explanation import PRINTED, explain
from credal.analysis.neighbourhoods import LARGEST_RATIO, SIZES
from credal.analysis.robustness import DEFAULT_TOLERANCE, Robustness, robustness
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options, Parser
from credal.errors import QueryError
from credal.inference.query import query
from credal.inference.witnesses import SIDES
from credal.io.networks.files import save
from credal.model.network import Network
from credal.model.node import state_index


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = _add(commands, "decide", _decide)
    _add_options(parser, required=True)
    parser.add_argument("--criterion", default="maximality", help=", ".join(CRITERIA))
    parser = _add(commands, "robustness", _robustness)
    parser.set_defaults(tolerance=DEFAULT_TOLERANCE)
    _add_options(parser, required=False)
    parser.add_argument(
        "--by", choices=SIZES, default="contamination", help="how to widen (%(default)s)"
    )
    output.add_plot(parser, "the bounds against the widening")
    parser = _add(commands, "explain", _explain)
    parser.add_argument("--state", help="by default, the one with the widest interval")
    parser.add_argument("--rows", type=int, default=PRINTED, help="to resolve (%(default)s)")
    output.add_plot(parser, "a tornado chart")
    parser = shared.add_question(commands, "most-probable", _most_probable)
    parser.add_argument(
        "--target", "-t", action="append", help="repeatable; by default, all that are unobserved"
    )
    parser.add_argument("--criterion", default="maximin", help="maximin or maximax (%(default)s)")
    parser = _add(commands, "witness", _witness)
    parser.add_argument("--state", required=True)
    parser.add_argument("--side", choices=SIDES, required=True)
    parser.add_argument("--output", "-o", required=True, help="the network file to write")


def _add(commands: Commands, name: str, run: shared.Run) -> Parser:
    parser = shared.add_question(commands, name, run)
    parser.add_argument("--target", "-t", required=True)
    return parser


def _add_options(parser: Parser, required: bool) -> None:
    parser.add_argument(
        "--option",
        nargs="+",
        action="append",
        required=required,
        metavar=("NAME", "STATE=UTILITY"),
        help="an option, and its utility in each state; repeatable",
    )


def _utilities(net: Network, options: Options) -> dict[str, dict[str, str]]:
    found = {name: shared.values(net[options.target], pairs) for name, *pairs in options.option}
    if len(found) < len(options.option):
        raise QueryError("two options have one name")
    return found


def _decide(options: Options) -> None:
    """The options that cannot be ruled out."""
    net = shared.network(options)
    question = net, options.target, _utilities(net, options), shared.evidence(net, options)
    output.search(partial(decide, *question, options.criterion), options)


def _robustness(options: Options) -> None:
    """The widening that the most probable state, or the best option, survives."""
    widening = {"by": options.by, "nodes": options.nodes, "keep_zeros": options.keep_zeros}
    options.nodes, options.keep_zeros = None, False  # they are for the search, not for the network
    net = shared.network(options)
    if options.do:  # a set variable stays set
        do = shared.states_set(options.do, net.__contains__)
        names = widening["nodes"] or [node.name for node in net]
        widening["nodes"] = [name for name in names if name not in do]
    question = net, options.target, shared.evidence(net, options)
    utilities = options.option and _utilities(net, options)
    found = output.search(partial(robustness, *question, utilities=utilities, **widening), options)
    steps = _sizes_around(found)
    draw = partial(plot.against_epsilon, *question, steps, **(widening | shared.limits(options)))
    output.save_plot(draw, options.plot)


def _sizes_around(found: Robustness) -> list[float]:
    """The verdict falls in the middle of the picture."""
    if found.by != "ratio":
        return list(np.linspace(0, min(1, 2 * found.upper) or 0.1, 11).tolist())
    last = min(found.upper**2, LARGEST_RATIO) if 1 < found.upper <= LARGEST_RATIO else 10
    return list(np.geomspace(1, last, 11).tolist())


def _explain(options: Options) -> None:
    """The nodes and rows that an interval's width comes from."""
    net = shared.network(options)
    question = net, options.target, shared.evidence(net, options)
    run = partial(explain, *question, state=options.state, rows=options.rows)
    output.save_plot(partial(plot.tornado, output.search(run, options)), options.plot)


def _most_probable(options: Options) -> None:
    """The states that best explain the evidence."""
    net = shared.network(options)
    question = net, options.target, shared.evidence(net, options)
    output.search(partial(most_probable, *question, criterion=options.criterion), options)


def _witness(options: Options) -> None:
    """Save the Bayesian network that attains a bound."""
    net = shared.network(options)
    state_index(options.target, net[options.target].states, options.state)
    run = partial(query, net, options.target, shared.evidence(net, options))
    save(output.search(run, options).witness(options.state, options.side), options.output)
