"""Cutting the network where the target's influence has faded.

In the plain backward pass, every row below the target may choose by the target's state, however
little that state has to do with it. To *invert* a node is to hand its children to a copy, tied to
it by an observation. The pass can then sum out the target first, and the rows below see only what
is left of the objective at the copy. The posterior is the same, so both forms give true bounds.
"""

from collections.abc import Iterator

import numpy as np

from credal._budget import Budget
from credal.solver._problem import Problem
from credal.solver.formulation import Edit, Formulation, observation, uniform_root

Cut = dict[int, int]  # variables to invert, each with the one to be summed out before it


def cuts(problem: Problem) -> Iterator[Cut]:
    """Nodes that might be worth inverting, those nearest to the target first."""
    graph = problem.graph()
    targets = {node for node, (variable, _, _) in enumerate(graph) if variable in problem.targets}
    height = dict.fromkeys(targets, 0)  # of the targets' ancestors
    for node in reversed(range(len(graph))):
        for parent in graph[node][2] if node in height else ():
            height[parent] = min(height.get(parent, len(graph)), height[node] + 1)
    # For each other node: its distance, and the ancestor through which the target reaches it.
    reach: dict[int, tuple[int, int]] = {node: (3 * up, node) for node, up in height.items()}
    for node, (_, _, parents) in enumerate(graph):
        if node not in height and (near := [reach[p] for p in parents if p in reach]):
            reach[node] = min(near)[0] + 1, min(near)[1]
    inner = {parent for _, _, parents in graph for parent in parents} - height.keys()
    layers: dict[tuple[int, int], Cut] = {}
    for node in sorted(inner & reach.keys()):
        layers.setdefault(reach[node], {})[graph[node][0]] = graph[reach[node][1]][0]
    for _, layer in sorted(layers.items()):
        yield from ({variable: early} for variable, early in layer.items())
        if len(layer) > 1:
            yield layer


def invert(base: Formulation, cut: Cut, budget: Budget) -> Formulation:
    """The problem with some of its variables inverted."""
    edit, delays = Edit(base, budget), []
    tables, copies = list(edit.tables.values()), {}
    for variable, early in cut.items():
        table = edit.tables[variable]
        agrees = np.eye(table.lower.shape[1])
        copies[variable] = copy = edit.add(uniform_root(len(agrees), table.allowed))
        edit.add(observation([variable, copy], agrees, agrees, agrees))
        delays.append((copy, early))
    for table in tables:
        table.parents = [copies.get(parent, parent) for parent in table.parents]
    return edit.finish(delays=delays)
