"""Commands on network files."""

import json
from functools import partial

from credal import plot
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options
from credal.display import printable, text_table
from credal.io.networks.files import FORMATS, save
from credal.model.gates import Gate
from credal.model.network import Network
from credal.model.node import Node
from credal.plot.dot import to_dot
from credal.plot.rules import input_marks, rule_name
from credal.trees import ProbabilityTree

LISTED_NAMES = 8


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = shared.add_command(commands, "convert", _convert)
    shared.add_network(parser)
    parser.add_argument("output", help=f"a file that ends in {', '.join(FORMATS)}, and perhaps .gz")
    parser = shared.add_command(commands, "info", _info)
    shared.add_network(parser)
    shared.add_json(parser)
    parser = shared.add_command(commands, "draw", _draw)
    shared.add_network(parser)
    parser.add_argument("--tree", metavar="NODE", help="draw this node's probability tree instead")
    output.add_plot(parser, "it with Matplotlib")


def _convert(options: Options) -> None:
    """Save a network in another format."""
    save(shared.network(options), options.output)


def _info(options: Options) -> None:
    """A network's variables, states, parents and rules."""
    net = shared.network(options)
    imprecise = [int((node.parameters.lower != node.parameters.upper).any(1).sum()) for node in net]
    if options.json:
        nodes = [
            {"name": n.name, "states": n.states, "parents": n.parents, "imprecise_rows": count}
            | _rule_fields(n)
            | ({"tables": len(n.parameters.tables)} if n.parameters.tables else {})
            for n, count in zip(net, imprecise, strict=True)
        ]
        whole = {"description": net.description, "is_precise": net.is_precise, "nodes": nodes}
        uses = {
            name: [{"node": net.nodes[variable].name, "row": row} for variable, row in places]
            for name, places in net.shared.items()
        }
        print(json.dumps(whole | ({"shared": uses} if uses else {})))
        return
    rows = [
        [node.name, f"{count} of {len(node.parameters)}", ", ".join(node.states), _parents(node)]
        for node, count in zip(net, imprecise, strict=True)
    ]
    print(f"A {repr(net).strip('<>')}.", *map(printable, net.description.splitlines()), sep="\n")
    print(*text_table(["variable", "imprecise rows", "states", "parents"], rows), sep="\n")
    if extensive := [[n.name, str(len(n.parameters.tables))] for n in net if n.parameters.tables]:
        print("", *text_table(["extensive set", "tables"], extensive), sep="\n")
    if uses_by_name := [
        [name, str(len(own)), _users(net, name)] for name, own in net.shared.items()
    ]:
        print("", *text_table(["shared", "uses", "variables"], uses_by_name), sep="\n")


def _users(net: Network, name: str) -> str:
    users = list(dict.fromkeys(net.nodes[variable].name for variable, _ in net.shared[name]))
    return _listed(users[:LISTED_NAMES], len(users))


def _listed(names: list[str], total: int) -> str:
    more = total - len(names)
    return ", ".join(names) + f" and {more:,} more" * bool(more)


def _rule_fields(node: Node) -> dict[str, object]:
    if isinstance(node, Gate):
        return {"rule": node.rule, "inputs": node.inputs}
    return {"rule": rule} if (rule := rule_name(node)) else {}


def _parents(node: Node) -> str:
    """Such as `A, B` for a table, and `or(A, not B, C=high)` for a gate."""
    names = [
        f"{'not ' * mark.is_negated}{parent}{'=' * bool(mark.states)}{mark.states}"
        for parent, mark in zip(node.parents[:LISTED_NAMES], input_marks(node), strict=False)
    ]
    text = _listed(names, len(node.parents))
    return f"{rule}({text})" if (rule := rule_name(node)) else text


def _draw(options: Options) -> None:
    """Print a network, or a node's tree, as DOT; or draw it."""
    net = shared.network(options)
    tree = ProbabilityTree.from_node(net[options.tree]).reorder() if options.tree else None
    if options.plot is None:
        print(to_dot(tree or net), end="")
    output.save_plot(partial(plot.tree, tree) if tree else partial(plot.network, net), options.plot)
