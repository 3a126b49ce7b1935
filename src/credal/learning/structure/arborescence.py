"""The heaviest directed spanning tree, by the algorithm of Chu, Liu and Edmonds."""

import numpy as np
from numpy.typing import NDArray

NO_ARC = -(2**62)


def heaviest_arborescence(weights: NDArray[np.int64]) -> list[int]:
    """Each node's parent. `weights` is by child and parent, and its last column is the root's.

    The weights are whole, so that ties stay ties. The root must reach every node.
    """
    count = len(weights)
    # A group is a node, or a cycle of groups. It has the best arc into it from each node.
    into = dict(enumerate(weights))
    heads = {node: np.full(count + 1, node) for node in range(count)}
    group_of = np.append(np.arange(count), -1)
    chosen: dict[int, tuple[int, int]] = {}
    cycle_of: dict[int, int] = {}
    reached, groups = {-1}, count
    for start in range(count):
        path, group = list[int](), int(group_of[start])
        while group not in reached:
            if group in path:
                at = path.index(group)
                path, cycle, group, groups = path[:at], path[at:], groups, groups + 1
                rows = np.array([into.pop(member) for member in cycle])
                # To enter the cycle at a member costs the arc that the member had chosen.
                costs = rows[np.arange(len(cycle)), [chosen[member][0] for member in cycle]]
                rows = np.where(rows == NO_ARC, NO_ARC, rows - costs[:, None])
                into[group] = rows.max(0)
                heads[group] = np.array([heads.pop(member) for member in cycle])[
                    rows.argmax(0), np.arange(count + 1)
                ]
                group_of[np.isin(group_of, cycle)] = group
                cycle_of.update(dict.fromkeys(cycle, group))
            tail = int(np.where(group_of == group, NO_ARC, into[group]).argmax())
            chosen[group] = tail, int(heads[group][tail])
            path.append(group)
            group = int(group_of[tail])
        reached.update(path)
    parents, entered = [count] * count, set[int]()
    for group in reversed(range(groups)):
        if group not in entered:
            tail, member = chosen[group]
            parents[member] = tail
            while member != group:
                entered.add(member)
                member = cycle_of[member]
    return parents
