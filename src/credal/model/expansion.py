"""A network of tables alone, in which each canonical node is a chain of small ones."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from credal.model.canonical import Canonical
from credal.model.network import Network
from credal.model.node import Node
from credal.model.noisy import NoisyMax
from credal.model.rows import Rows


class Expansion(NamedTuple):
    """Each variable keeps its place in `net`, and the chains' hidden variables follow.

    `sources` says, for each node whose parameters have moved, where each is: a node and its row.
    """

    net: Network
    sources: dict[int, list[tuple[int, int]]]

    def collapse(self, original: Network, other: Network) -> Network:
        """The original with the parameters of a network that is shaped like `net`."""

        def node_at(position: int, node: Node) -> Node:
            if not isinstance(node, Canonical):
                return other.nodes[position]
            if position not in self.sources:
                return node
            rows = [other.nodes[own].rows[row] for own, row in self.sources[position]]
            return node.with_parameters(Rows.of_sets(rows, len(node.states)))

        return Network(itertools.starmap(node_at, enumerate(original)), original.description)


def expand(net: Network) -> Expansion | None:
    """None if all its nodes are tables. Use `net.derived(expand)`, which keeps the result."""
    if not net.derived(has_canonical_nodes):
        return None
    nodes, names, sources = list(net), unused_names(net, "step"), {}
    for position, node in enumerate(net):
        if isinstance(node, Canonical):
            *hidden, nodes[position] = node._chain(names)
            if isinstance(node, NoisyMax):
                places = np.r_[len(nodes) : len(nodes) + len(hidden), position].tolist()
                sources[position] = [(places[step], row) for step, row in node._sources()]
            nodes += hidden
    return Expansion(Network(nodes), sources)


def in_tables(net: Network) -> Network:
    """The expanded network, or the network itself if it has only tables."""
    expansion = net.derived(expand)
    return net if expansion is None else expansion.net


def has_canonical_nodes(net: Network) -> bool:
    """Whether any node is a gate or a noisy node."""
    return any(issubclass(kind, Canonical) for kind in set(map(type, net)))


def unused_names(net: Network, stem: str) -> Iterator[str]:
    """Names for nodes to add."""
    return (name for number in itertools.count() if (name := f"{stem} {number}") not in net)
