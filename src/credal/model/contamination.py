"""Widening a network's rows by a share of the unknown."""

from collections.abc import Iterable
from numbers import Real

import numpy as np

from credal.errors import ModelError
from credal.model.network import Network
from credal.model.node import Node
from credal.model.rows import Rows
from credal.model.sets import CredalSet, Vertices


def contaminate(
    net: Network, epsilon: float, *, nodes: Iterable[str] | None = None, keep_zeros: bool = True
) -> Network:
    """The network in which each row p becomes all of (1 - epsilon) p + epsilon q.

    q is any distribution; with `keep_zeros`, any that is zero wherever the row must be.
    `nodes` names the variables to widen, by default all.
    """
    if not isinstance(epsilon, Real) or not 0 <= epsilon <= 1:
        raise ModelError(f"epsilon must lie between 0 and 1, not {epsilon!r}")
    names = [nodes] if isinstance(nodes, str) else nodes
    chosen = range(len(net)) if names is None else {net.index(name) for name in names}
    if epsilon == 0:
        return net
    widened = (
        _widened(node, float(epsilon), keep_zeros) if index in chosen else node
        for index, node in enumerate(net)
    )
    return Network(widened, net.description)


def _widened(node: Node, epsilon: float, keep_zeros: bool) -> Node:
    rows = node.rows
    receives = (rows.upper > 0) | (not keep_zeros)
    result = Rows.of_intervals(
        (1 - epsilon) * rows.lower, (1 - epsilon) * rows.upper + epsilon * receives
    )
    # Intervals describe the result exactly if the row was all distributions above its lower
    # bounds, as a point or an earlier contamination is, or if it has two states.
    spare = 1 - rows.lower.sum(1, keepdims=True)
    capped = (receives & (rows.upper < rows.lower + spare - 1e-12)).any(1)
    shaped: dict[int, CredalSet] = {}
    if len(node.states) > 2:
        for row in sorted({*np.flatnonzero(capped).tolist(), *rows.shaped}):
            corners = epsilon * np.eye(len(node.states))[receives[row]]
            points = (1 - epsilon) * rows[row].vertices[:, None] + corners
            shaped[row] = Vertices(points.reshape(-1, len(node.states)))
    if shaped:
        sets = [shaped.get(row) or result[row] for row in range(len(rows))]
        result = Rows.of_sets(sets, len(node.states))
    return node.with_rows(result)
