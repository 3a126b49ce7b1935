"""Commands that ask a network a question."""

from credal.cli import options as shared
from credal.cli.options import Commands, Options
from credal.inference.query import query
from credal.inference.tree_elimination import TreeElimination


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = shared.add_command(commands, "query", _query)
    shared.add_network(parser)
    parser.add_argument(
        "--target", "-t", action="append", required=True, help="repeat it for a joint query"
    )
    shared.add_evidence(parser)
    parser.add_argument(
        "--method", choices=["binary", "standard", "table"], help="estimate by tree elimination"
    )
    parser.add_argument("--threshold", type=float, default=0.0, help="for pruning trees")
    shared.add_limits(parser)
    shared.add_json(parser)


def _query(options: Options) -> None:
    """Lower and upper probabilities of a target's states."""
    net = shared.network(options)
    target = options.target if len(options.target) > 1 else options.target[0]
    method = TreeElimination(options.method or "binary", options.threshold)
    evidence = shared.evidence(net, options)
    shared.show(query(net, target, evidence, method=method, **shared.limits(options)), options)
