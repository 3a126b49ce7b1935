"""Shared parameters, beside the same models untied."""

import numpy as np
import pytest
from timing import timed

import credal

STATES = ("true", "false")


def shared(name, low, high):
    return credal.Shared(name, credal.Intervals([low, 0], [high, 1]))


def untied(net):
    return credal.Network(node.with_parameters(node.parameters.untied) for node in net)


def compare(report, cases, time_limit, tolerance):
    """Each case is a network, a target and evidence."""
    rows = []
    for net, *question in cases:
        seconds, found = timed(
            credal.query, net, *question, time_limit=time_limit, tolerance=tolerance
        )
        loose_seconds, loose = timed(credal.query, untied(net), *question, time_limit=time_limit)
        widths = [own.upper[0] - own.lower[0] for own in (found, loose)]
        assert widths[0] <= widths[1] * (1 + 1e-2)
        shares = found.inner_lower[0] / found.lower[0], found.upper[0] / found.inner_upper[0]
        rows.append([seconds, loose_seconds, found.gap, max(shares) - 1, widths[0] / widths[1]])
    (seconds, loose_seconds, *_, width), worst = np.median(rows, 0), np.max(rows, 0)
    report(
        f"median {seconds * 1e3:.0f} ms (untied {loose_seconds * 1e3:.0f}),"
        f" worst {worst[0] * 1e3:.0f} ms;"
        f" widest gap {worst[2]:.1g}, or {worst[3]:.1g} of the bound;"
        f" {width:.2f} of the untied width"
    )


def random_network(seed):
    rng = np.random.default_rng(seed)
    rates = [shared(f"p{n}", rng.uniform(0.05, 0.4), rng.uniform(0.6, 0.95)) for n in range(4)]
    nodes = []
    for number in range(30):
        near = range(max(number - 6, 0), number)
        parents = (
            [f"x{own}" for own in rng.choice(near, min(len(near), int(rng.integers(1, 4))), False)]
            if number
            else []
        )
        rows = [
            rates[rng.integers(4)] if rng.random() < 0.5 else rng.dirichlet([1, 1])
            for _ in range(2 ** len(parents))
        ]
        nodes.append(credal.Node(f"x{number}", STATES, rows, parents))
    target, *observed = (f"x{own}" for own in rng.choice(range(10, 30), 1 + seed % 6, False))
    return credal.Network(nodes), target, {name: STATES[rng.integers(2)] for name in observed}


def test_four_parameters_in_thirty_variables(report):
    compare(report, map(random_network, range(30)), 1, 1e-6)


def fault_tree(seed):
    rng = np.random.default_rng(seed)
    rates = [shared(f"rate{n}", p / 3, 3 * p) for n, p in enumerate(10 ** rng.uniform(-4, -2, 20))]
    nodes = [credal.Node(f"e{n}", STATES, rates[rng.integers(20)]) for n in range(300)]
    layer = [node.name for node in nodes]
    for rule in ("or", "and", "or", 2, "or"):
        groups = np.array_split(layer, max(len(layer) // 4, 1))
        inputs = [
            dict.fromkeys(
                [*own, layer[rng.integers(len(layer))]][: len(own) + (rng.random() < 0.3)]
            )
            for own in groups
        ]
        nodes += (
            gates := [
                credal.Gate(f"g{len(nodes)}.{n}", rule, list(own)) for n, own in enumerate(inputs)
            ]
        )
        layer = [gate.name for gate in gates]
    return credal.Network(nodes), layer[0], {}


def test_twenty_rates_in_a_fault_tree(report):
    compare(report, map(fault_tree, range(10)), 10, 1e-10)


def hidden_markov(seed, width):
    rng = np.random.default_rng(seed)
    centres = (
        rng.uniform(0.65, 0.85),
        rng.uniform(0.15, 0.35),
        rng.uniform(0.65, 0.85),
        rng.uniform(0.15, 0.35),
    )
    rows = [shared(f"p{n}", own - width / 2, own + width / 2) for n, own in enumerate(centres)]
    sign = credal.Node("O", STATES, rows[2:], ["H"])
    first = credal.Network([credal.Node("H", STATES, [0.5, 0.5]), sign])
    net = credal.unroll(
        first, [credal.Node("H", STATES, rows[:2], ["H[t-1]"]), sign], 200, shared=True
    )
    return (
        net,
        f"H[{(199, 100, 0)[seed % 3]}]",
        {f"O[{t}]": STATES[rng.integers(2)] for t in range(200)},
    )


@pytest.mark.parametrize("width", [0.1, 0.2, 0.25])
def test_a_hidden_markov_model(report, width):
    compare(report, (hidden_markov(seed, width) for seed in range(9)), 2, 1e-3)


def repairable(question):
    rows = [shared("stays down", 0.7, 0.9), shared("fails", 0.002, 0.01)]
    lost = [credal.Gate("Down", 2, list("ABC")), credal.Gate("Ever", "or", ["Down"])]
    first = credal.Network([*(credal.Node(name, STATES, [0, 1]) for name in "ABC"), *lost])
    step = [credal.Node(name, STATES, rows, [f"{name}[t-1]"]) for name in "ABC"]
    step += [lost[0], credal.Gate("Ever", "or", ["Down", "Ever[t-1]"])]
    return credal.unroll(first, step, 366, shared=True), *question


@pytest.mark.parametrize(
    "question",
    [("Down[365]", {}), ("Ever[365]", {}), ("Down[365]", {"Ever[300]": "false", "A[360]": "true"})],
    ids=str,
)
def test_a_repairable_system(report, question):
    compare(report, [repairable(question)], 2, 1e-3)
