"""Gates and noisy nodes as tables, for the formats and libraries that have nothing else."""

from collections.abc import Callable

from credal.errors import LimitExceeded, ModelError
from credal.model.canonical import Canonical
from credal.model.network import Network
from credal.model.node import MAX_ENTRIES, Node


def tabulated(net: Network, keeps: Callable[[Node], bool] = lambda _: False) -> Network:
    """The same variables, with a table for each gate and noisy node that is not kept."""
    chosen = [node for node in net if isinstance(node, Canonical) and not keeps(node)]
    if not chosen:
        return net
    for node in chosen:
        if not node.is_precise:
            raise ModelError(f"node {node.name!r} has imprecise links, which no table can hold")
    if sum(node.entries for node in chosen) > MAX_ENTRIES:
        name = max(chosen, key=lambda node: node.entries).name
        cause = f"as tables, the gates and noisy nodes need over {MAX_ENTRIES:,} entries, the limit"
        raise LimitExceeded(f"{cause}; the largest is {name!r}")
    tables = {node.name: Node(node.name, node.states, node.rows, node.parents) for node in chosen}
    return Network((tables.get(node.name, node) for node in net), net.description)
