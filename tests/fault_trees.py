"""Random networks of gates, and their answers by enumeration in rational numbers."""

import itertools
import math
from fractions import Fraction

import credal

STATES = ("true", "false")


def event(name, low, high=None):
    if high is None or high == low:
        return credal.Node(name, STATES, [low, 1 - low])
    return credal.Node(name, STATES, credal.Intervals([low, 0], [high, 1]))


def chance(rng, imprecise, extreme):
    pool = [0, 1e-30, 1e-9, 0.25, 0.5, 1 - 2**-40, 1] if extreme else rng.random(2).round(2)
    low, high = sorted(map(float, rng.choice(pool, 2)))
    return (low, high) if imprecise else (high, high)


def random_tree(rng, events=6, gates=7, imprecise=4, negations=True, tables=False, extreme=False):
    """Its last node is a gate. With `tables`, it has noisy-ors and tables too."""
    left = imprecise

    def draw():
        nonlocal left
        left -= 1
        return chance(rng, left >= 0, extreme)

    nodes = [event(f"e{n}", *draw()) for n in range(events)]
    for number in range(gates):
        weights = (
            1.3 ** rng.permutation(len(nodes)) if number % 2 else 1.5 ** rng.random(len(nodes))
        )
        weights[-1] *= 20
        size = int(rng.integers(2, 5))
        chosen = rng.choice(len(nodes), min(size, len(nodes)), False, weights / weights.sum())
        name, inputs = f"g{number}", [nodes[at].name for at in chosen]
        kind = rng.integers(6) if tables and number < gates - 1 else None
        if kind == 0:
            left = max(left, 1)
            nodes.append(credal.NoisyOr(name, {own: draw() for own in inputs[:2]}, draw()))
        elif kind == 1:
            left = max(left, 1)
            rows = [event("x", *draw()).rows[0] for _ in STATES]
            nodes.append(credal.Node(name, STATES, rows, inputs[:1]))
        else:
            rule = ["and", "or", "or", 2, "xor", "not"][rng.integers(6 if negations else 4)]
            inputs = inputs[:1] if rule == "not" else inputs
            signs = {own: STATES[int(negations and rng.random() < 0.2)] for own in inputs}
            nodes.append(credal.Gate(name, rule, signs))
    return credal.Network(nodes)


def holds(gate, world):
    count = sum(world[name] in states for name, states in gate.inputs.items())
    rules = {"and": count == len(gate.parents), "or": count > 0, "not": not count, "xor": count % 2}
    return bool(count >= gate.rule if isinstance(gate.rule, int) else rules[gate.rule])


def ends_of(rows, row):
    """Each end is taken from its smaller number, which has all its digits."""
    pairs = (rows.lower[row, 0], rows.upper[row, 1]), (rows.upper[row, 0], rows.lower[row, 1])
    return sorted({Fraction(yes) if yes < no else 1 - Fraction(no) for yes, no in pairs})


def joints(net):
    """For each member at a vertex, the worlds with their probabilities."""
    places = [(node, row) for node in net for row in range(len(node.parameters))]
    for chosen in itertools.product(*(ends_of(node.parameters, row) for node, row in places)):
        chances = {(node.name, row): own for (node, row), own in zip(places, chosen, strict=True)}
        worlds = [({}, Fraction(1))]
        for node in (net.nodes[at] for at in net.topological_order):
            firsts = [first_state(node, world, chances) for world, _ in worlds]
            worlds = [
                (world | {node.name: state}, mass * share)
                for (world, mass), first in zip(worlds, firsts, strict=True)
                for state, share in zip(node.states, (first, 1 - first), strict=True)
                if share
            ]
        yield worlds


def first_state(node, world, chances):
    if isinstance(node, credal.Gate):
        return int(holds(node, world))
    acting = [world[parent] == "true" for parent in node.parents]
    if isinstance(node, credal.NoisyOr):
        rows = [row for row, acts in enumerate([*acting, True]) if acts]
        return 1 - math.prod(1 - chances[node.name, row] for row in rows)
    return chances[node.name, sum((not acts) << at for at, acts in enumerate(reversed(acting)))]


def mass(worlds, *conditions):
    pairs = [pair for condition in conditions for pair in condition.items()]
    return sum(own for world, own in worlds if all(world[name] == state for name, state in pairs))


def extremes(members, happening, evidence):
    """The least and greatest P(happening | evidence), or None if the evidence cannot occur."""
    found = [
        mass(own, happening, evidence) / total for own in members if (total := mass(own, evidence))
    ]
    return (float(min(found)), float(max(found))) if found else None
