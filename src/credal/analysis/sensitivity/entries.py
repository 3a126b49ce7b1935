"""The free entries of a network: their names, and their places among the solver's tables."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from credal.errors import QueryError, UnknownName, nearest
from credal.model.canonical import Canonical
from credal.model.expansion import expand, in_tables
from credal.model.gates import Gate
from credal.model.network import Network
from credal.model.node import Node, state_index
from credal.model.noisy import NoisyMax
from credal.model.rows import Rows
from credal.solver.problem._model import Model

Row = tuple[int, int]  # a node's position, and a row among its parameters


class Entry(NamedTuple):
    """One number of a table. The first three fields name it to `Sensitivity.function`."""

    node: str
    state: str
    given: dict[str, str]
    label: str
    value: float
    derivative: float

    def to_dict(self) -> dict[str, object]:
        """The fields, as plain values that JSON can hold."""
        return {**self._asdict(), "derivative": for_json(self.derivative)}


def for_json(derivative: float) -> float | None:
    """None for one beyond the range of a float, since JSON has no infinity."""
    return derivative if math.isfinite(derivative) else None


def free_node(net: Network, name: str) -> int:
    """The position of a node that has parameters."""
    if isinstance(net[name], Gate):
        raise UnknownName(f"{name!r} is a gate, which has no free entries; see those of its inputs")
    return net.index(name)


def entry_at(node: Node, row: int, state: int, derivative: float) -> Entry:
    """The entry in this place among a node's parameters."""
    if isinstance(node, NoisyMax):
        given = dict(node.causes[row : row + 1])
    else:
        places = np.unravel_index(row, [len(own) for own in node.parent_states] or 1)
        triples = zip(node.parents, node.parent_states, places, strict=False)
        given = {parent: states[at] for parent, states, at in triples}
    event = f"{node.name}={node.states[state]}"
    condition = ", ".join(f"{parent}={own}" for parent, own in given.items())
    if isinstance(node, NoisyMax):
        label = f"link from {condition} to {event}" if given else f"leak to {event}"
    else:
        label = f"P({event} | {condition})" if given else f"P({event})"
    if name := node.parameters.ties.get(row, node.parameters.tables_tie):
        label += f", shared as {name}"
    value = float(node.parameters.lower[row, state])
    return Entry(node.name, node.states[state], given, label, value, derivative)


def row_of(node: Node, given: Mapping[str, object] | None) -> int:
    """The row among a node's parameters that some parents' states name."""
    if not isinstance(given := {} if given is None else given, Mapping):
        raise QueryError(f"given must map parents to states, as in {{'A': 'yes'}}, not {given!r}")
    axes, places = dict(zip(node.parents, node.parent_states, strict=True)), {}
    for key, state in given.items():
        if (name := str(key)) not in axes:
            raise UnknownName(f"{node.name!r} has no parent {name!r}; {nearest(name, axes)}")
        places[name] = state_index(name, axes[name], state)
    if isinstance(node, NoisyMax):
        causes = [(name, axes[name][at]) for name, at in places.items()]
        if causes and (len(causes) > 1 or causes[0] not in node.causes):
            raise QueryError(
                f"for the noisy node {node.name!r}, give one parent in a state that has a link,"
                " or none for the leak"
            )
        return node.causes.index(causes[0]) if causes else len(node.causes)
    row = 0
    for name, states in axes.items():
        if name not in places:
            raise QueryError(f"a row of {node.name!r} needs the state of its parent {name!r}")
        row = row * len(states) + places[name]
    return row


def tied_rows(net: Network) -> Iterator[list[Row]]:
    """Each group of rows that move as one."""
    for places in net.shared.values():
        first, row = places[0]
        rows = range(len(net.nodes[first].parameters)) if row is None else [row]
        for at in rows:
            yield [(variable, at if own is None else own) for variable, own in places]


def in_solver(net: Network, variable: int, row: int) -> Row:
    """Where a parameter lies once each noisy node is a chain of tables."""
    expansion = net.derived(expand)
    if expansion is None or variable not in expansion.sources:
        return variable, row
    return expansion.sources[variable][row]


def skeleton(net: Network) -> Model:
    """The graph of the solver's tables, with the numbers of only those that hold no free entry.

    The others count as loaded, with no zeros, so presolve never reads them.
    """
    tables = in_tables(net)
    fixed: list[Rows | None] = [None] * len(tables)
    if expansion := net.derived(expand):
        free = {at for at, node in enumerate(net) if not isinstance(node, Canonical)}
        free.update(at for places in expansion.sources.values() for at, _ in places)
        fixed = [None if at in free else node.rows for at, node in enumerate(tables)]
    sizes = [len(node.states) for node in tables.nodes]
    return Model(sizes, tables.parent_positions, tables.topological_order, fixed, {}, {}, True)
