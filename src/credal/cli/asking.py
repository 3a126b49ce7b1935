"""Commands that ask a network a question."""

from functools import partial
from typing import Any

from credal.cli import options as shared
from credal.cli.options import Commands, Options, Parser
from credal.errors import QueryError
from credal.inference.marginals import marginals
from credal.inference.query import query
from credal.inference.sampling import LikelihoodWeighting, RejectionSampling
from credal.inference.scalars import expectation, probability
from credal.inference.tree_elimination import TreeElimination

TREES = ("binary", "standard", "table")
SAMPLERS = {"rejection": RejectionSampling, "weighting": LikelihoodWeighting}


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = shared.add_question(commands, "query", _query)
    shared.add_target(parser)
    _add_methods(parser)
    shared.add_question(commands, "marginals", _marginals)
    parser = shared.add_question(commands, "probability", _probability)
    parser.add_argument(
        "--event", action="append", required=True, metavar="NAME=STATE", help="repeatable"
    )
    parser = shared.add_question(commands, "expectation", _expectation)
    parser.add_argument("--target", "-t", required=True)
    parser.add_argument(
        "--value", action="append", required=True, metavar="STATE=NUMBER", help="one for each state"
    )


def _add_methods(parser: Parser) -> None:
    add = parser.add_argument_group("estimates, with no guarantee").add_argument
    add("--method", choices=[*TREES, *SAMPLERS], help="tree elimination, or sampling")
    add("--threshold", type=float, default=0.0, help="for pruning trees")
    add("--samples", type=int, default=100_000, help="(%(default)s)")
    add("--seed", type=int)


def _query(options: Options) -> None:
    """Lower and upper probabilities of a target's states."""
    net = shared.network(options)
    method: Any = None
    if options.method in TREES:
        method = TreeElimination(options.method, options.threshold)
    elif options.method:
        method = SAMPLERS[options.method](options.samples, options.seed)
    question = net, shared.target(options), shared.evidence(net, options)
    shared.search(partial(query, *question, method=method), options)


def _marginals(options: Options) -> None:
    """Lower and upper probabilities of every variable."""
    net = shared.network(options)
    shared.search(partial(marginals, net, shared.evidence(net, options)), options)


def _probability(options: Options) -> None:
    """The lower and upper probability of an event."""
    net = shared.network(options)
    event = shared.states_given(net, options.event)
    shared.search(partial(probability, net, event, shared.evidence(net, options)), options)


def _expectation(options: Options) -> None:
    """The lower and upper expectation of a value given to each state."""
    net = shared.network(options)
    pairs = [
        shared.split_pair(pair, net[options.target].states.__contains__) for pair in options.value
    ]
    if len(dict(pairs)) < len(pairs):
        raise QueryError("a state is given two values")
    question = net, options.target, dict(pairs), shared.evidence(net, options)
    shared.search(partial(expectation, *question), options)
