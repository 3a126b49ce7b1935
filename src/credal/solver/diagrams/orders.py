"""Orders of a module's variables. The order decides the tree's size, and no rule always wins."""

from collections.abc import Callable, Iterator

import numpy as np

from credal.solver import parameters
from credal.solver.diagrams._modules import Module
from credal.solver.diagrams._weights import heaviest_first


class _Gates:
    """A module's graph. The variables are numbered first, then the gates, and last their top."""

    def __init__(self, module: Module) -> None:
        self.count = count = len(module.inputs)
        outputs = [count + own if own >= 0 else ~own >> 1 for own in module.outputs]
        self.inputs: list[list[int]] = [*[[]] * count, *module.gate_inputs(), outputs]

    def depth_first(self, arranged: Callable[[list[int], list[int]], Iterator[int]]) -> list[int]:
        """`arranged` yields a gate's inputs in turn. It also gets the order so far."""
        order: list[int] = []
        is_seen, stack = [False] * len(self.inputs), [arranged(self.inputs[-1], order)]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
            elif not is_seen[node]:
                is_seen[node] = True
                if node < self.count:
                    order.append(node)
                else:
                    stack.append(arranged(self.inputs[node], order))
        return order


def own_order(module: Module) -> list[int]:
    """The first to try: its own numbering."""
    return _targets_last(module, list(range(len(module.inputs))))


def _targets_last(module: Module, order: list[int]) -> list[int]:
    """Splits that came after a target would choose their ends by it, and loosen the bound."""
    targets = module.targets()
    return sorted(order, key=targets.__contains__) if targets else order


def other_orders(module: Module) -> list[list[int]]:
    """Those to try if that does not soon give a tree."""
    gates = _Gates(module)
    found = [largest := _largest_first(gates), _by_forces(gates, largest)]
    if len(module.inputs) * module.size <= parameters.MOST_ORDERING_WORK:
        found += [_fewest_new_first(gates), heaviest_first(module)]
    return [_targets_last(module, order) for order in found]


def _largest_first(gates: _Gates) -> list[int]:
    """A gate's own variables come first, and then the input with the most paths to variables."""
    paths, uses = [1.0] * gates.count, [0] * len(gates.inputs)
    for inputs in gates.inputs[gates.count :]:
        paths.append(sum([paths[node] for node in inputs]))
        for node in inputs:
            uses[node] += 1

    def rank(node: int) -> tuple[bool, float, int]:
        return node >= gates.count or uses[node] > 1, -paths[node], -uses[node]

    return gates.depth_first(lambda inputs, _: iter(sorted(inputs, key=rank)))


def _fewest_new_first(gates: _Gates) -> list[int]:
    """The next input is the one that adds the fewest variables to the order."""
    below, unplaced, placed = [1 << own for own in range(gates.count)], -1, 0
    for inputs in gates.inputs[gates.count :]:
        below.append(0)
        for node in inputs:
            below[-1] |= below[node]

    def arranged(inputs: list[int], order: list[int]) -> Iterator[int]:
        nonlocal unplaced, placed
        left = inputs[::-1]
        while left:
            for variable in order[placed:]:
                unplaced ^= 1 << variable
            placed = len(order)
            left.sort(key=lambda node: -(below[node] & unplaced).bit_count())
            # A wide gate is sorted again only now and then.
            yield from (left.pop() for _ in range(1 + len(left) // 16))

    return gates.depth_first(arranged)


def _by_forces(gates: _Gates, start: list[int]) -> list[int]:
    """FORCE (Aloul, Markov and Sakallah, 2003): each node moves to the centre of its gates."""
    places = np.argsort(start).astype(float).tolist()
    for inputs in gates.inputs[gates.count :]:
        places.append(sum([places[node] for node in inputs]) / max(len(inputs), 1))
    groups = [
        [gate, *inputs] for gate, inputs in enumerate(gates.inputs[gates.count :], gates.count)
    ]
    nodes, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
    owners, degrees, at = np.repeat(range(len(groups)), sizes), np.bincount(nodes), np.array(places)
    for _ in range(parameters.FORCE_ROUNDS):
        centres = np.bincount(owners, at[nodes]) / sizes
        at[(np.bincount(nodes, centres[owners]) / degrees).argsort(kind="stable")] = range(len(at))
    return list(at[: gates.count].argsort().tolist())
