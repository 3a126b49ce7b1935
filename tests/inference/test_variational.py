"""Belief propagation and mean field, against plain references and exact answers."""

import itertools
import json
import math
import signal

import numpy as np
import pytest
from reference import joints, random_distribution, random_evidence, random_network

import credal
from credal.cli import main

ASIA = credal.example("asia")
BP, MF = credal.BeliefPropagation(), credal.MeanField(2000)
both = pytest.mark.parametrize("method", [BP, MF], ids=["bp", "mf"])


def question(seed, zeros):
    rng = np.random.default_rng(seed)
    net = random_network(rng, variables=6, members=1, zeros=zeros)
    return net, random_evidence(rng, net, 4)


def masks(net, evidence):
    return {n.name: np.isin(n.states, evidence.get(n.name, n.states)) * 1.0 for n in net}


def with_evidence(net, evidence):
    return joints(net)[0] * math.prod(np.ix_(*masks(net, evidence).values()))


def family(node):
    return (*node.parents, node.name)


def plain_propagation(net, evidence):
    """Sum-product on the factor graph, with all messages sent at once."""
    seen = masks(net, evidence)
    sent = {(node.name, own): np.ones(len(seen[own])) for node in net for own in family(node)}

    def gathered(name, without=None):
        return seen[name] * math.prod(m for (f, v), m in sent.items() if v == name and f != without)

    for _ in range(25):
        for node in net:
            incoming = [gathered(own, node.name) for own in family(node)]
            for axis, own in enumerate(family(node)):
                others = [x for at, m in enumerate(incoming) if at != axis for x in (m, [at])]
                message = np.einsum(node.table, range(len(incoming)), *others, [axis])
                sent[node.name, own] = message / message.sum()
    return {name: gathered(name) / gathered(name).sum() for name in seen}


def random_polytree(rng, count):
    sizes, parents = rng.integers(1, 4, count), [[] for _ in range(count)]
    for variable in range(1, count):
        parent, child = rng.permutation([variable, rng.integers(max(0, variable - 3), variable)])
        parents[child].append(parent)
    nodes = []
    for v, own in enumerate(parents):
        rows = [random_distribution(rng, sizes[v], 0.1) for _ in range(math.prod(sizes[own]))]
        nodes.append(credal.Node(f"V{v}", range(sizes[v]), rows, [f"V{p}" for p in own]))
    return credal.Network(nodes)


def test_one_iteration_is_exact_on_polytrees():
    for seed in range(30):
        net = random_polytree(rng := np.random.default_rng(seed), 25)
        evidence = random_evidence(rng, net, 10)
        if credal.probability(net, evidence).upper == 0:
            with pytest.raises(credal.ImpossibleEvidence):
                credal.marginals(net, evidence, method=BP)
            continue
        found = credal.marginals(net, evidence, method=credal.BeliefPropagation(1))
        for name, exact in credal.marginals(net, evidence).items():
            np.testing.assert_allclose(found[name].lower, exact.lower, rtol=1e-10)
        joint = credal.query(net, targets := ["V9", "V2", "V3"], evidence, method=BP)
        assert joint.converged and joint.iterations <= 2
        np.testing.assert_allclose(joint.lower, credal.query(net, targets, evidence).lower, 1e-10)


def test_propagation_matches_the_reference_on_loops():
    for seed in range(12):
        net, evidence = question(seed, 0)
        found = credal.marginals(net, evidence, method=BP)
        assert found.converged
        for name, expected in plain_propagation(net, evidence).items():
            np.testing.assert_allclose(found[name].lower, expected, rtol=1e-6)
            alone = credal.query(net, name, evidence, method=BP)
            np.testing.assert_allclose(alone.upper, expected, rtol=1e-6)


def expected_log(weights, table):
    with np.errstate(divide="ignore"):
        return float(weights[weights > 0] @ np.log(table[weights > 0]))


@pytest.mark.parametrize("zeros", [0, 0.4])
def test_mean_field_is_a_fixed_point_whose_bound_holds(zeros):
    for seed in range(60):
        net, evidence = question(seed, zeros)
        evidence = {node.name: list(node.states) for node in net} | evidence  # all are fitted
        table = with_evidence(net, evidence)
        if not table.any():
            with pytest.raises(credal.ImpossibleEvidence):
                credal.marginals(net, evidence, method=MF)
            continue
        found = credal.marginals(net, evidence, method=MF)
        beliefs = [own.lower for own in found.values()]
        fitted = math.prod(np.ix_(*beliefs))
        bound = expected_log(fitted, table) - expected_log(fitted, fitted)
        assert found.converged and found.log_evidence_bound == pytest.approx(bound, abs=1e-10)
        assert found.log_evidence_bound <= math.log(table.sum())
        for axis, belief in enumerate(beliefs):
            rest = fitted.sum(axis)
            best = np.exp([expected_log(rest, own) for own in np.moveaxis(table, axis, 0)])
            np.testing.assert_allclose(belief, best / best.sum(), rtol=1e-7)


def test_the_bound_holds_before_convergence():
    for seed in range(60):
        net, evidence = question(seed, 0.2)
        if total := with_evidence(net, evidence).sum():
            found = credal.query(net, "V0", evidence, method=credal.MeanField(1))
            assert -math.inf < found.log_evidence_bound <= math.log(total) + 1e-15


def test_mean_field_backtracks_to_a_possible_case():
    """Colouring a graph, where arc consistency alone decides nothing."""
    outcomes = set()
    for seed in range(25):
        pairs = np.random.default_rng(seed).permutation([*itertools.combinations(range(9), 2)])
        nodes = [credal.Node(f"V{v}", range(3), [0.5, 0.3, 0.2]) for v in range(9)]
        same = np.stack([np.eye(3), 1 - np.eye(3)], 2)
        tests = [
            credal.Node(f"{a}{b}", ["y", "n"], same, [f"V{a}", f"V{b}"]) for a, b in pairs[:17]
        ]
        net, evidence = credal.Network(nodes + tests), {own.name: "n" for own in tests}
        exact = credal.probability(net, evidence)
        outcomes.add(exact.upper > 0)
        if exact.upper:
            bound = credal.marginals(net, evidence, method=MF).log_evidence_bound
            assert -math.inf < bound <= exact.log_upper
        else:
            with pytest.raises(credal.ImpossibleEvidence):
                credal.marginals(net, evidence, method=MF)
    assert outcomes == {True, False}


@both
def test_rare_evidence_does_not_underflow(method):
    rows = [[1e-200, 1], [1e-100, 1]]
    signs = [
        credal.Node(f"S{i}", ["y", "n"], rows[:: 1 if i < 200 else -1], ["C"]) for i in range(400)
    ]
    net = credal.Network([credal.Node("C", ["a", "b"], [0.3, 0.7]), *signs])
    found = credal.query(net, "C", {own.name: "y" for own in signs}, method=method)
    assert found.converged and found.lower == pytest.approx([0.3, 0.7], rel=1e-7)
    if method is MF:
        assert found.log_evidence_bound == pytest.approx(-60_000 * math.log(10), rel=1e-12)


def test_messages_that_feed_on_themselves_stay_numbers():
    copies = [credal.Node(f"C{i}", range(2), np.eye(2), ["A"]) for i in range(4)]
    agree = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    pairs = itertools.combinations([own.name for own in copies], 2)
    tests = [credal.Node(a + b, range(2), agree, [a, b]) for a, b in pairs]
    net = credal.Network([credal.Node("A", range(2), [0.6, 0.4]), *copies, *tests])
    found = credal.query(net, "A", {own.name: 0 for own in tests}, method=BP)
    assert found.lower.tolist() == [1, 0] and "no guarantee" in str(found)


@pytest.mark.parametrize("rule", ["or", "and", "xor", "noisy"])
def test_wide_gates_and_noisy_nodes(rule):
    events = [
        credal.Node(f"E{i}", ["true", "false"], [p := 0.01 * (i + 1), 1 - p]) for i in range(40)
    ]
    names = [own.name for own in events]
    top = (
        credal.NoisyOr("T", dict.fromkeys(names, 0.5))
        if rule == "noisy"
        else credal.Gate("T", rule, names)
    )
    net, evidence = credal.Network([*events, top]), {"T": "true"}
    found, exact = credal.marginals(net, evidence, method=BP), credal.query(net, "E3", evidence)
    assert list(found) == [*names, "T"] and found["E3"].lower == pytest.approx(exact.lower)
    bound = credal.marginals(net, evidence, method=MF).log_evidence_bound
    assert -math.inf < bound <= credal.probability(net, evidence).log_upper


@both
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_likelihoods_count_as_given(method, scale):
    evidence = {"smoke": credal.Likelihood({"yes": 3 * scale, "no": scale})}
    found = credal.marginals(ASIA, evidence, method=method)
    assert len(found) == 8 and "likelihood of smoke" not in found
    assert found["smoke"].lower == pytest.approx([0.75, 0.25]) and len(found.to_frame()) == 16
    if method is MF:
        assert math.log(2 * scale) - 1e-9 < found.log_evidence_bound <= math.log(2 * scale)


def test_a_result_says_whether_it_converged():
    evidence = {"dysp": "yes", "xray": "yes"}
    cut = credal.query(ASIA, "lung", evidence, method=credal.BeliefPropagation(1))
    assert isinstance(cut, credal.Estimate) and not cut.converged
    assert str(cut).endswith("no guarantee: belief propagation did not converge in 1 iteration.")
    found = credal.marginals(ASIA, evidence, method=MF)
    assert "mean field converged" in str(found) and "(an estimate)" in credal.to_dot(ASIA, found)


@both
def test_refusals(method):
    with pytest.raises(credal.QueryError, match="'asia' is imprecise"):
        credal.marginals(credal.contaminate(ASIA, 0.1), method=method)
    with pytest.raises(credal.QueryError, match="not an interval"):
        credal.query(
            ASIA, "tub", {"xray": credal.Likelihood({"yes": (1, 2), "no": 1})}, method=method
        )
    for evidence in ({"either": "no", "lung": "yes"}, {"tub": []}):
        with pytest.raises(credal.ImpossibleEvidence):
            credal.query(ASIA, "smoke", evidence, method=method)
    for bad in ((0,), (1.5,), (2**70,), (9, -1), (9, math.nan), (9, "1")):
        with pytest.raises(credal.QueryError, match="must be"):
            type(method)(*bad)
    for other in (type(method), credal.LikelihoodWeighting()):
        with pytest.raises(credal.QueryError, match="method must be"):
            credal.marginals(ASIA, method=other)
    with pytest.raises(credal.LimitExceeded, match="memory"):
        credal.marginals(ASIA, method=method, memory_limit=100)
    assert len(credal.marginals(credal.Network([]), method=method)) == 0


def pigeons(holes):
    """One pigeon too many, which no search refutes in time."""
    nodes = [
        credal.Node(f"P{i}", range(holes), np.full(holes, 1 / holes)) for i in range(holes + 1)
    ]
    same = np.stack([np.eye(holes), 1 - np.eye(holes)], 2)
    pairs = itertools.combinations([own.name for own in nodes], 2)
    tests = [credal.Node(a + b, ["y", "n"], same, [a, b]) for a, b in pairs]
    return credal.Network(nodes + tests), {own.name: "n" for own in tests}


def oscillator():
    """Six variables of two states, which should all differ."""
    nodes = [credal.Node(f"V{i}", range(2), [0.6, 0.4]) for i in range(6)]
    same = 0.98 * np.stack([np.eye(2), 1 - np.eye(2)], 2) + 0.01
    pairs = itertools.combinations([own.name for own in nodes], 2)
    tests = [credal.Node(a + b, ["y", "n"], same, [a, b]) for a, b in pairs]
    return credal.Network(nodes + tests), {own.name: "n" for own in tests}


@pytest.mark.parametrize(
    ("method", "endless"),
    [(credal.BeliefPropagation(2**60, 0), oscillator), (MF, lambda: pigeons(14))],
)
def test_the_clock_and_ctrl_c_stop_it(method, endless):
    with pytest.raises(credal.LimitExceeded, match="time"):
        credal.marginals(*endless(), method=method, time_limit=0.02)
    task, before = endless(), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            credal.marginals(*task, method=method)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_the_commands(capsys):
    line = "query asia -t lung -e dysp=yes --json --method belief-propagation --max-iterations 1"
    assert main(line.split()) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["guaranteed"], found["converged"], found["iterations"]) == (False, False, 1)
    assert main(["marginals", "asia", "-e", "dysp=yes", "--json", "--method", "mean-field"]) == 0
    assert json.loads(capsys.readouterr().out)["lung"]["log_evidence_bound"] < 0
