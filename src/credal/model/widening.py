"""Widening the rows of some nodes, by any rule."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from credal.model.network import Network
from credal.model.node import Node
from credal.model.rows import Rows


def widened(
    net: Network, nodes: Iterable[str] | None, widen: Callable[[Rows], Rows] | None
) -> Network:
    """The network with these nodes' parameters widened. With no rule, names are only checked.

    What they share is widened once, and wherever it is used.
    """
    names = [nodes] if isinstance(nodes, str) else nodes
    chosen = range(len(net)) if names is None else {net.index(name) for name in names}
    if widen is None:
        return net
    touched = [places for places in net.shared.values() if any(own in chosen for own, _ in places)]
    sets = {
        rows.ties[row]: widen(rows.take([row]))
        for (variable, row), *_ in touched
        if row is not None and (rows := net.nodes[variable].parameters)
    }
    chosen = {*chosen, *(own for places in touched for own, row in places if row is None)}

    def node_at(position: int, node: Node) -> Node:
        rows = node.parameters
        if position in chosen and rows.tables:
            return node.with_parameters(
                Rows.of_tables(list(map(widen, rows.tables)), rows.tables_tie)
            )
        if position in chosen and len(rows):
            rows = replace(widen(rows), ties=rows.ties)
        rows = rows.with_shared(sets)
        return node if rows is node.parameters else node.with_parameters(rows)

    return Network(map(node_at, range(len(net)), net), net.description)
