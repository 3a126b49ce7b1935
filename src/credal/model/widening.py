"""Widening the rows of some nodes, by any rule."""

from collections.abc import Callable, Iterable

from credal.model.network import Network
from credal.model.rows import Rows


def widened(
    net: Network, nodes: Iterable[str] | None, widen: Callable[[Rows], Rows] | None
) -> Network:
    """The network with these nodes' parameters widened. With no rule, names are only checked."""
    names = [nodes] if isinstance(nodes, str) else nodes
    chosen = range(len(net)) if names is None else {net.index(name) for name in names}
    if widen is None:
        return net
    found = (
        node.with_parameters(widen(node.parameters))
        if position in chosen and len(node.parameters)
        else node
        for position, node in enumerate(net)
    )
    return Network(found, net.description)
