"""Commands for fault trees."""

from functools import partial

from credal.analysis.reliability.cut_sets import PRINTED, cut_sets
from credal.analysis.reliability.importance import importance
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options, Parser
from credal.errors import QueryError
from credal.model.gates import Gate
from credal.model.network import Network


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = _add(commands, "cut-sets", _cut_sets)
    parser.add_argument("--max-order", type=int, help="the most events in a set")
    parser.add_argument("--show", type=int, default=PRINTED, help="so many sets (%(default)s)")
    _add(commands, "importance", _importance)


def _add(commands: Commands, name: str, run: shared.Run) -> Parser:
    parser = shared.add_command(commands, name, run)
    for add in (shared.add_network, shared.add_limits, shared.add_json):
        add(parser)
    parser.add_argument("--target", "-t", help="a gate; by default, the one that is no input")
    return parser


def _gate(net: Network, options: Options) -> str:
    if options.target is not None:
        return str(options.target)
    gates = [node for node in net if isinstance(node, Gate) and node.parents]
    inputs = {name for gate in gates for name in gate.parents}
    if len(tops := [gate.name for gate in gates if gate.name not in inputs]) != 1:
        raise QueryError(f"the network has {len(tops)} top gates; choose one with --target")
    return tops[0]


def _cut_sets(options: Options) -> None:
    """A gate's minimal cut sets, the most probable first."""
    if options.show < 0:
        raise QueryError(f"--show must be at least 0, not {options.show}")
    net = shared.network(options)
    found = cut_sets(
        net, _gate(net, options), max_order=options.max_order, **shared.limits(options)
    )
    found.shown = options.show
    output.show(found, options)


def _importance(options: Options) -> None:
    """How much each event matters to a gate."""
    net = shared.network(options)
    output.search(partial(importance, net, _gate(net, options)), options)
