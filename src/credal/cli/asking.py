"""Commands that ask a network a question."""

from collections.abc import Callable
from functools import partial
from typing import Any

from credal import plot
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options, Parser
from credal.inference.marginals import marginals
from credal.inference.query import query
from credal.inference.sampling import LikelihoodWeighting, RejectionSampling
from credal.inference.scalars import expectation, probability
from credal.inference.tree_elimination import TreeElimination
from credal.inference.variational import DEFAULT_ITERATIONS, BeliefPropagation, MeanField

TREES = ("binary", "standard", "table")
SAMPLERS = {"rejection": RejectionSampling, "weighting": LikelihoodWeighting}
VARIATIONAL = {"belief-propagation": BeliefPropagation, "mean-field": MeanField}


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = shared.add_question(commands, "query", _query)
    shared.add_target(parser)
    _add_methods(parser)
    output.add_plot(parser, "the intervals")
    parser = shared.add_question(commands, "marginals", _marginals)
    _add_estimates(parser, [*VARIATIONAL])
    output.add_plot(parser, "the network with its bounds")
    parser = shared.add_question(commands, "probability", _probability)
    parser.add_argument(
        "--event", action="append", required=True, metavar="NAME=STATE", help="repeatable"
    )
    parser = shared.add_question(commands, "expectation", _expectation)
    parser.add_argument("--target", "-t", required=True)
    parser.add_argument(
        "--value", action="append", required=True, metavar="STATE=NUMBER", help="one for each state"
    )


def _add_estimates(parser: Parser, methods: list[str]) -> Callable[..., object]:
    """Returns the way to add more to the same group."""
    add = parser.add_argument_group("estimates, with no guarantee").add_argument
    add("--method", choices=methods, help="in place of the guaranteed search")
    most = "of belief propagation or mean field (%(default)s)"
    add("--max-iterations", type=int, default=DEFAULT_ITERATIONS, help=most)
    return add


def _add_methods(parser: Parser) -> None:
    add = _add_estimates(parser, [*TREES, *SAMPLERS, *VARIATIONAL])
    add("--threshold", type=float, default=0.0, help="for pruning trees")
    add("--samples", type=int, default=100_000, help="(%(default)s)")
    add("--seed", type=int)


def _method(options: Options) -> Any:
    if options.method in TREES:
        return TreeElimination(options.method, options.threshold)
    if options.method in SAMPLERS:
        return SAMPLERS[options.method](options.samples, options.seed)
    if options.method in VARIATIONAL:
        return VARIATIONAL[options.method](options.max_iterations, options.tolerance)
    return None


def _query(options: Options) -> None:
    """Lower and upper probabilities of a target's states."""
    net = shared.network(options)
    method = _method(options)
    question = net, shared.target(options), shared.evidence(net, options)
    found = output.search(partial(query, *question, method=method), options)
    output.save_plot(partial(plot.intervals, found), options.plot)


def _marginals(options: Options) -> None:
    """Lower and upper probabilities of every variable."""
    net = shared.network(options)
    ask = partial(marginals, net, shared.evidence(net, options), method=_method(options))
    found = output.search(ask, options)
    output.save_plot(partial(plot.network, net, found), options.plot)


def _probability(options: Options) -> None:
    """The lower and upper probability of an event."""
    net = shared.network(options)
    event = shared.states_given(net, options.event)
    output.search(partial(probability, net, event, shared.evidence(net, options)), options)


def _expectation(options: Options) -> None:
    """The lower and upper expectation of a value given to each state."""
    net = shared.network(options)
    values = shared.values(net[options.target], options.value)
    question = net, options.target, values, shared.evidence(net, options)
    output.search(partial(expectation, *question), options)
