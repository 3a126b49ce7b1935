"""The data as EM takes it: for a network of tables, in which gates and noisy nodes are chains."""

import numpy as np

from credal.arrays import Ints, offsets
from credal.io.datasets.cases import MISSING
from credal.learning.dataset import Dataset
from credal.learning.deduction import tally
from credal.model.expansion import expand
from credal.model.gates import Gate
from credal.model.network import Network
from credal.model.node import Node
from credal.model.rows import Rows


def in_chains(data: Dataset) -> tuple[Dataset, dict[int, Ints]]:
    """The data with the chains' steps, and where each learned variable's parameters then lie.

    A place is counted among the entries of all the tables, one table after another.
    """
    net = _without_idle_gates(data)
    net, sources = expand(net) or (net, {})
    blank = np.full(data.columns.length, MISSING, np.int32)
    codes = [*data.codes, *[blank] * (len(net) - len(data.net))]
    draws = {step for own in sources.values() for step, _ in own}
    for step in net.topological_order:
        if step >= len(data.net) and step not in draws:
            inputs = [codes[parent] for parent in net.parent_positions[step]]
            codes[step] = _outcomes(net.nodes[step], inputs, blank)
    starts, places = offsets([node.rows.lower.size for node in net]), {}
    for variable in data.learned:
        size = len(net.nodes[variable].states)
        firsts = np.arange(starts[variable], starts[variable + 1], size)
        if variable in sources:
            firsts = np.array([starts[step] + size * row for step, row in sources[variable]])
        places[variable] = np.add.outer(firsts, np.arange(size))
    return data._replace(net=net, codes=codes), places


def _untied(node: Node) -> Node:
    """EM pools shared rows itself. An extensive set enters by the mean of its tables."""
    rows = node.parameters
    if rows.tables:
        lower, upper = np.mean([(own.lower, own.upper) for own in rows.tables], axis=0)
        return node.with_parameters(Rows.of_intervals(lower, upper))
    return node.with_parameters(rows.untied) if rows.ties else node


def _without_idle_gates(data: Dataset) -> Network:
    """Cut a gate from its inputs, unless it is evidence on them or a child needs to infer it."""
    nodes, needed = list(map(_untied, data.net)), set[int]()
    for variable in reversed(data.net.topological_order):
        node, parents = nodes[variable], data.net.parent_positions[variable]
        if isinstance(node, Gate):
            own = data.codes[variable]
            forced = tally(node, [data.codes[parent] for parent in parents], len(own)).states(node)
            if not ((forced == MISSING) & ((own != MISSING) | (variable in needed))).any():
                nodes[variable] = Node(node.name, node.states, [0.5, 0.5])
                continue
        needed.update(parents)
    return Network(nodes)


def _outcomes(step: Node, inputs: list[Ints], blank: Ints) -> Ints:
    """A deterministic step's state, in the cases that show its parents."""
    is_known = np.ones(len(blank), bool)
    for codes in inputs:
        is_known &= codes != MISSING
    if not is_known.any():
        return blank
    return np.where(is_known, step.table.argmax(-1)[tuple(inputs)], blank).astype(np.int32)
