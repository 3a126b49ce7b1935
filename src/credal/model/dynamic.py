"""Dynamic networks: a first slice, and a step that repeats."""

import copy
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral

from credal.errors import LimitExceeded, ModelError, nearest
from credal.model.canonical import Canonical
from credal.model.network import Network
from credal.model.node import MAX_ENTRIES, Node, States

MAX_VARIABLES = 2**20  # that one file, or one unrolling, may call for

_TIMED = re.compile(r"(.+)\[ *t *([-+] *\d+ *)?\]", re.DOTALL)

Source = tuple[str, int | None]  # a parent, and how many slices back it is; None if it exists once


def unroll(first: Network, step: Iterable[Node], slices: int, *, shared: bool) -> Network:
    """The network of a process over time, with the variables `X[0]`, `X[1]`, and so on.

    Parameters
    ----------
    first : Network
        The network at time 0. A node that `step` lacks exists once, under its own name.
    step : iterable of Node
        The nodes of each later slice, of any kind. A parent is "X" or "X[t]" in the same slice,
        "X[t-1]" in the one before, or a node that exists once. A node that `first` lacks
        starts at `X[1]`.
    slices : int
        The number of slices, with the first.
    shared : bool
        Whether each row, link or extensive set of `step` is one unknown for all time, with a
        name such as "X[t](X[t-1]=up)". Otherwise it may change at each slice. One that is
        shared already keeps its name either way, which can tie it to a row of `first`.

    Returns
    -------
    Network
        The nodes of `first`, and then those of each slice.

    Raises
    ------
    ModelError
        If an argument is invalid, a parent is unknown or more than one slice back, or a variable
        has other states in `step` than in `first`.
    LimitExceeded
        If the result would have over 2**20 variables, or 2**25 entries.

    Examples
    --------
    >>> import credal
    >>> first = credal.Network([credal.Node("Pump", ["up", "down"], [1, 0])])
    >>> rows = {"up": credal.Intervals([0.9, 0], [0.99, 1]), "down": [0.5, 0.5]}
    >>> step = [credal.Node("Pump", ["up", "down"], rows, ["Pump[t-1]"])]
    >>> net = credal.unroll(first, step, 3, shared=True)
    >>> [node.name for node in net]
    ['Pump[0]', 'Pump[1]', 'Pump[2]']
    >>> list(net.shared)
    ['Pump[t](Pump[t-1]=up)', 'Pump[t](Pump[t-1]=down)']
    """
    if not isinstance(first, Network):
        raise ModelError(f"the first slice must be a Network, not {type(first).__name__}")
    if not isinstance(slices, Integral) or isinstance(slices, bool) or slices < 1:
        raise ModelError(f"slices must be a whole number from 1, not {slices!r}")
    if not isinstance(shared, bool):
        raise ModelError(f"shared must be True or False, not {shared!r}")
    repeated = _by_name(first, step)
    _check_size(first, list(repeated.values()), int(slices))
    states = {node.name: node.states for node in (*first, *repeated.values())}
    taken = {*first.shared}
    for node in repeated.values():
        taken.update(node.parameters.ties.values(), filter(None, [node.parameters.tables_tie]))
    templates = []
    for node in repeated.values():
        sources = [_source(node, parent, first, repeated, states) for parent in node.parents]
        if len(set(sources)) < len(sources):
            raise node._error("it names one parent twice, with and without [t]")
        bound = node.bound_to(tuple(states[name] for name, _ in sources))
        templates.append((tied_over_time(bound, taken) if shared else bound, sources))
    at_start = {name: f"{name}[0]" if name in repeated else name for name in states}
    nodes = [
        renamed(own, at_start[own.name], map(at_start.__getitem__, own.parents)) for own in first
    ]
    for time in range(1, max(slices, 2)):  # a step is checked even if it is not used
        for node, sources in templates:
            parents = [name if lag is None else f"{name}[{time - lag}]" for name, lag in sources]
            nodes.append(renamed(node, f"{node.name}[{time}]", parents))
    net = Network(nodes, first.description)
    return net if slices > 1 else Network(nodes[: len(first)], first.description)


def tied_over_time(node: Node, taken: set[str]) -> Node:
    """A bound node with all its parameters shared. The new names avoid `taken`, and join it."""
    rows, stem = node.parameters, f"{node.name}[t]"
    if rows.tables:
        return node.with_parameters(
            replace(rows, tables_tie=rows.tables_tie or unused_name(stem, taken))
        )
    ties = {
        row: rows.ties.get(row) or unused_name(stem + node._label(row).removesuffix("()"), taken)
        for row in range(len(rows))
    }
    return node.with_parameters(replace(rows, ties=ties))


def unused_name(name: str, taken: set[str]) -> str:
    """The name, with a mark after it if it is taken. It is taken from now on."""
    own, number = name, len(taken)
    while own in taken:
        own, number = f"{name} #{number}", number + 1
    taken.add(own)
    return own


def renamed(node: Node, name: str, parents: Iterable[str]) -> Node:
    """The node with other names for itself and its parents. Its rows are not copied."""
    own = copy.copy(node)
    own._name, own._parents = name, tuple(parents)
    return own


def entries_in(node: Node) -> int:
    """What a node counts against the limit on entries."""
    rows = node.parameters
    inputs = len(node.parents) if isinstance(node, Canonical) else 0
    return rows.lower.size * max(len(rows.tables), 1) + inputs


def _by_name(first: Network, step: Iterable[Node]) -> dict[str, Node]:
    if isinstance(step, str | Mapping) or not isinstance(step, Iterable):
        raise ModelError(f"the step must be a list of nodes, not {type(step).__name__}")
    nodes: dict[str, Node] = {}
    for node in step:
        if not isinstance(node, Node):
            raise ModelError(f"a step is made of Node objects, not {node!r}")
        if timed := _TIMED.fullmatch(node.name):
            raise node._error(f"a node of the step has no time in its name; call it {timed[1]!r}")
        if node.name in nodes:
            raise node._error("it is given twice in the step")
        if node.name in first and (states := first[node.name].states) != node.states:
            raise node._error(f"its states are {states} at time 0, but {node.states} in the step")
        nodes[node.name] = node
    if not nodes:
        raise ModelError("the step has no nodes")
    return nodes


def _check_size(first: Network, step: list[Node], slices: int) -> None:
    if len(first) + (slices - 1) * len(step) > MAX_VARIABLES:
        raise LimitExceeded(f"the slices would have over {MAX_VARIABLES:,} variables, the limit")
    if sum(map(entries_in, first)) + (slices - 1) * sum(map(entries_in, step)) > MAX_ENTRIES:
        raise LimitExceeded(f"the slices would have over {MAX_ENTRIES:,} entries, the limit")


def _source(
    node: Node, parent: str, first: Network, repeated: dict[str, Node], states: dict[str, States]
) -> Source:
    if parent in states:
        return parent, 0 if parent in repeated else None
    timed = _TIMED.fullmatch(parent)
    name = timed[1] if timed else parent
    if not timed or name not in states:
        raise node._error(f"unknown parent {parent!r}; {nearest(name, states)}")
    if name not in repeated:
        raise node._error(f"its parent {name!r} is not in the step, so it has no time")
    shift = (timed[2] or "").replace(" ", "")
    if shift.startswith("+"):
        raise node._error(f"its parent {parent!r} must be in the same slice, or the one before")
    if shift not in ("", "-0", "-1"):
        hint = "carry the older state forward in a node of its own"
        raise node._error(f"its parent {parent!r} does not exist at time 1; {hint}")
    if shift == "-1" and name not in first:
        raise node._error(f"its parent {parent!r} needs {name!r} in the first slice")
    return name, int(shift == "-1")
