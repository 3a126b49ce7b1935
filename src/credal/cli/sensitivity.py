"""The command for how a posterior depends on the entries."""

from functools import partial

from credal import plot
from credal.analysis.sensitivity.derivatives import sensitivity
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options
from credal.errors import QueryError
from credal.model.network import Network


def add_commands(commands: Commands) -> None:
    """Add this module's command."""
    parser = shared.add_question(commands, "sensitivity", _sensitivity)
    add = parser.add_argument
    add("--target", "-t", required=True)
    add("--state", required=True, help="of the target")
    add("--entry", metavar="NAME=STATE", help="give this entry's whole function")
    add("--given", action="append", default=[], metavar="PARENT=STATE", help="its row; repeatable")
    output.add_plot(parser, "the largest derivatives, or the entry's function")


def _sensitivity(options: Options) -> None:
    """The entries of a precise network that a posterior depends on most."""
    if options.given and options.entry is None:
        raise QueryError("--given needs --entry")
    net, limits = shared.network(options), shared.limits(options)
    found = sensitivity(net, options.target, options.state, shared.evidence(net, options), **limits)
    if options.entry is None:
        output.show(found, options)
        output.save_plot(partial(plot.derivatives, found), options.plot)
        return
    node, state = shared.split_pair(options.entry, net.__contains__)
    function = found.function(node, state, _row(net, options.given), **limits)
    output.show(function, options)
    output.save_plot(partial(plot.against_entry, function), options.plot)


def _row(net: Network, pairs: list[str]) -> dict[str, str]:
    given = dict(shared.split_pair(pair, net.__contains__) for pair in pairs)
    if len(given) < len(pairs):
        raise QueryError("a parent is given twice")
    return given
