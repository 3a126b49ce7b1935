"""Equivalent circuits with fewer gates, and with more of their events inside modules."""

from collections import defaultdict
from collections.abc import Sequence

from credal._budget import Budget
from credal.solver import parameters
from credal.solver.diagrams._modules import Graph
from credal.solver.diagrams.circuit import Circuit


def simplified(
    circuit: Circuit, outputs: Sequence[int], budget: Budget
) -> tuple[Graph, list[int], list[int]]:
    """A circuit's graph, and in it the outputs' literals and the events' nodes."""
    graph = Graph(circuit.thresholds, circuit.inputs, outputs, budget)
    for _ in range(parameters.SIMPLIFICATION_ROUNDS):
        merged, twins = _like_gates(circuit, graph), _twins(circuit, graph)
        budget.check()
        if len(merged) + len(twins) <= parameters.FEW_CHANGES * graph.count:
            break
        circuit, outputs = _rebuilt(circuit, outputs, graph.uses, merged, twins)
        graph = Graph(circuit.thresholds, circuit.inputs, outputs, budget)
    return graph, list(outputs), circuit.events


def _like_gates(circuit: Circuit, graph: Graph) -> set[int]:
    """The literals of each "or" that is an input only of another, and is no module."""
    thresholds, uses, is_module = circuit.thresholds, graph.uses, graph.is_module
    return {
        literal
        for node, inputs in enumerate(circuit.inputs)
        if uses[node] and thresholds[node] == 1
        for literal in inputs
        if not (literal & 1 or is_module[own := literal >> 1]) and uses[own] == thresholds[own] == 1
    }


def _twins(circuit: Circuit, graph: Graph) -> dict[int, list[int]]:
    """Events and modules that occur only together, in "or" gates. Each literal's whole group."""
    parents, uses, is_module = defaultdict(list), graph.uses, graph.is_module
    for node, inputs in enumerate(circuit.inputs):
        if uses[node] and circuit.thresholds[node] == 1:
            for literal in inputs:
                if is_module[literal >> 1]:
                    parents[literal].append(node)
    groups = defaultdict(list)
    for literal, nodes in parents.items():
        if len(nodes) == uses[literal >> 1]:
            groups[tuple(nodes)].append(literal)
    return {
        literal: group
        for nodes, group in groups.items()
        if len(group) > 1 and any(len(circuit.inputs[node]) > len(group) for node in nodes)
        for literal in group
    }


def _rebuilt(
    old: Circuit,
    outputs: Sequence[int],
    uses: list[int],
    merged: set[int],
    twins: dict[int, list[int]],
) -> tuple[Circuit, list[int]]:
    new, renamed = Circuit(), [0] * len(old.inputs)
    for node in old.events:
        renamed[node] = new.event()
    joined: dict[int, int] = {}
    for node, threshold in enumerate(old.thresholds):
        if not (threshold and uses[node]) or 2 * node in merged:
            continue
        literals, waiting = [], list(reversed(old.inputs[node]))
        while waiting:
            literal = waiting.pop()
            if literal in merged:
                waiting += reversed(old.inputs[literal >> 1])
            elif literal in twins:
                group = twins[literal]
                if group[0] not in joined:
                    joined[group[0]] = new.any_of(renamed[own >> 1] ^ own & 1 for own in group)
                literals.append(joined[group[0]])
            else:
                literals.append(renamed[literal >> 1] ^ literal & 1)
        renamed[node] = new.at_least(threshold, literals)
    return new, [renamed[literal >> 1] ^ literal & 1 for literal in outputs]
