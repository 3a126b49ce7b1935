"""Shared rows and extensive sets, against fine grids and closed forms."""

import itertools
import math
import pickle

import numpy as np
import pytest
from fault_trees import STATES, random_tree

import credal
from credal.model.rows import Rows
from credal.solver import parameters

WORK = 3e8


def between(low, high):
    return credal.Intervals([low, 0], [high, 1])


def random_set(rng, states):
    if states == 2:
        low, high = sorted(rng.random(2) * rng.choice([1, 1, 1e-6]))
        return between(low, high)
    points = rng.dirichlet([2] * states, int(rng.integers(2, 5)))
    return (
        credal.Vertices(points)
        if rng.random() < 0.5
        else credal.Intervals(points.min(0), points.max(0))
    )


def random_case(seed):
    """Six variables, with two shared sets and perhaps a free one."""
    rng = np.random.default_rng(seed)
    sizes = [3 if seed % 3 == 0 and rng.random() < 0.5 else 2 for _ in range(6)]
    pools = {2: ["a", "b"] if max(sizes) == 2 else ["a"], 3: ["b"]}
    sets = {name: random_set(rng, size) for size in set(sizes) for name in pools[size]}
    nodes, has_free = [], seed % 4 == 1
    for number, size in enumerate(sizes):
        parents = rng.choice(number, min(number, int(rng.integers(3))), False).tolist()
        rows = [
            credal.Shared(name := str(rng.choice(pools[size])), sets[name])
            if rng.random() < 0.6
            else rng.dirichlet([1] * size)
            for _ in range(math.prod(sizes[own] for own in parents))
        ]
        if has_free and size == 2:
            rows[0], has_free = random_set(rng, 2), False
        nodes.append(credal.Node(f"x{number}", range(size), rows, [f"x{own}" for own in parents]))
    target, *observed = rng.choice(6, int(rng.integers(1, 5)), False).tolist()
    return (
        credal.Network(nodes),
        f"x{target}",
        {f"x{own}": int(rng.integers(2)) for own in observed},
    )


def grid(row):
    corners = row.vertices
    if len(corners) <= 2:
        share = np.linspace(0, 1, 25)[:, None]
        return share * corners[0] + (1 - share) * corners[-1]
    weights = np.random.default_rng(0).dirichlet([0.4] * len(corners), 150)
    return np.vstack([corners, weights @ corners])


def joint_on_grid(net, target, evidence):
    """For each member of a grid, the probability of each state together with the evidence."""
    keyed = {
        (node.name, at): (getattr(row, "name", (node.name, at)), row)
        for node in net
        for at, row in enumerate(node.rows)
        if (row.lower != row.upper).any()
    }
    grids = {
        key: grid(row) if isinstance(key, str) else row.vertices for key, row in keyed.values()
    }
    chosen = np.array(list(itertools.product(*(range(len(own)) for own in grids.values())))).T
    points = {key: own[at] for (key, own), at in zip(grids.items(), chosen, strict=True)}
    operands, count = [], chosen.shape[-1]
    for variable, node in enumerate(net):
        table = np.tile(node.rows.lower, (count, 1, 1))
        for at in range(len(node.rows)):
            if (node.name, at) in keyed:
                table[:, at] = points[keyed[node.name, at][0]]
        if node.name in evidence:
            table = table * [state == str(evidence[node.name]) for state in node.states]
        shape = [len(own) for own in (*node.parent_states, node.states)]
        operands += [
            table.reshape(count, *shape),
            [len(net), *net.parent_positions[variable], variable],
        ]
    return np.einsum(*operands, [len(net), net.index(target)], optimize=True)


def check_witness(net, witness):
    assert witness.is_precise
    for places in net.shared.values():
        points = [witness.nodes[variable].parameters.lower[row] for variable, row in places]
        assert all((point == points[0]).all() for point in points)
    for node, own in zip(net, witness, strict=True):
        assert (own.parameters.lower >= node.parameters.lower * (1 - 1e-9)).all()
        assert (own.parameters.lower <= node.parameters.upper * (1 + 1e-9)).all()


def check_case(seed, work=WORK):
    net, target, evidence = random_case(seed)
    joint = joint_on_grid(net, target, evidence)
    posterior = joint / joint.sum(1, keepdims=True)
    for limit in (0, 3e6, work):
        found = credal.query(net, target, evidence, work_limit=limit, tolerance=1e-7)
        assert (found.lower <= posterior.min(0) * (1 + 1e-12)).all(), seed
        assert (found.upper >= posterior.max(0) * (1 - 1e-12)).all(), seed
        event = credal.probability(net, evidence | {target: 0}, work_limit=limit, tolerance=1e-7)
        assert event.lower <= joint[:, 0].min() * (1 + 1e-12), seed
        assert event.upper >= joint[:, 0].max() * (1 - 1e-12), seed
    for side in ("lower", "upper"):
        check_witness(net, witness := found.witness(0, side))
        attained = credal.query(witness, target, evidence).lower[0]
        assert attained == pytest.approx(getattr(found, f"inner_{side}")[0], rel=1e-9, abs=0), seed
    return max(found.gap, event.gap)


def test_affine_forms_match_a_grid():
    assert sorted(map(check_case, range(30)))[-3] < 1e-6


def test_lifting_matches_a_grid(monkeypatch):
    monkeypatch.setattr(parameters, "MOST_AXES", 0)
    assert np.median([check_case(seed, 2e8) for seed in range(1, 9)]) < 0.01


def coins(low, high, count=2):
    bias = credal.Shared("bias", between(low, high))
    return [credal.Node(f"c{n}", STATES, bias) for n in range(count)]


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.2, 0.9), (0.6, 0.7), (1e-12, 1e-9)])
def test_p_times_one_less_p(low, high):
    values = [p * (1 - p) for p in (low, high, min(max(low, 0.5), high))]
    net = credal.Network(
        [*coins(low, high), credal.Gate("mixed", "and", {"c0": "true", "c1": "false"})]
    )
    for found in (
        credal.probability(net, {"c0": "true", "c1": "false"}),
        credal.probability(net, {"mixed": "true"}),
    ):
        assert found.exact
        assert tuple(found) == pytest.approx((min(values), max(values)), rel=1e-9, abs=0)
        assert pickle.loads(pickle.dumps(found)).witness("upper").is_precise


def test_a_likelihood_below_the_range_of_a_double():
    net = credal.Network(coins(0.1, 0.9, 2000))
    seen = {node.name: STATES[number >= 600] for number, node in enumerate(net)}
    found = credal.probability(net, seen, tolerance=1e-6)
    logs = [600 * math.log(p) + 1400 * math.log(1 - p) for p in (0.9, 0.3)]
    assert (found.log_lower, found.log_upper) == pytest.approx(logs, abs=2e-6)


def test_an_end_that_rules_the_evidence_out_is_approached():
    net = credal.Network([*coins(0, 0.5), credal.Gate("any", "or", ["c0", "c1"])])
    found = credal.query(net, "c0", {"any": "true"}, work_limit=1e8)
    assert found.lower[0] <= 0.5
    assert found.upper[0] >= 2 / 3
    assert (found.inner_lower[0], found.inner_upper[0]) == pytest.approx((0.5, 2 / 3), rel=1e-6)
    witness = found.witness("true", "lower")
    assert credal.query(witness, "c0", {"any": "true"}).lower[0] == pytest.approx(0.5, rel=1e-6)


def tied_tree(seed, negations):
    net = random_tree(np.random.default_rng(seed), 6, 7, 0, negations)
    rates = [credal.Shared(f"rate {n}", between(0.05 + n / 10, 0.6 + n / 10)) for n in range(2)]
    nodes = [
        own if own.parents else credal.Node(own.name, STATES, rates[at % 2])
        for at, own in enumerate(net)
    ]
    return credal.Network(nodes)


@pytest.mark.parametrize("most_axes", [64, 0])
def test_fault_trees_match_a_grid(monkeypatch, most_axes):
    monkeypatch.setattr(parameters, "MOST_AXES", most_axes)
    for seed in range(8):
        net, evidence = tied_tree(seed, seed % 2), {"e1": "true", "g2": "true"} if seed > 3 else {}
        joint = joint_on_grid(net, "g6", evidence)
        if joint.sum(1).all():
            posterior = joint[:, 0] / joint.sum(1)
            found = credal.query(net, "g6", evidence, tolerance=1e-3, work_limit=1e9)
            assert found.lower[0] <= posterior.min() * (1 + 1e-12)
            assert found.upper[0] >= posterior.max() * (1 - 1e-12)
            assert found["true"] == pytest.approx((posterior.min(), posterior.max()), abs=0.03)
            check_witness(net, found.witness("true", "upper"))


def test_every_question_keeps_the_ties():
    net = credal.Network([*coins(0.2, 0.9, 3), credal.Gate("odd", "xor", ["c0", "c1"])])
    truth = pytest.approx((0.18, 0.5))
    assert credal.marginals(net)["odd"]["true"] == truth
    assert credal.query_many(net, [("odd", None)] * 2)[1]["true"] == truth
    assert tuple(credal.expectation(net, "odd", [1, 0])) == truth
    assert credal.query(net, ["c0", "c1"])["true", "false"] == pytest.approx((0.09, 0.25))
    assert credal.decide(net, "odd", {"bet": [1, 0], "pass": [0.51, 0.51]}).options == ("pass",)
    check_witness(net, credal.query(net, "c0").witness("true", "upper"))
    (share,) = credal.explain(net, "odd", state="true").nodes
    assert (share.label, share.least) == ("bias", pytest.approx(1))
    with pytest.raises(credal.QueryError, match="shared rows"):
        credal.query(net, "odd", method=credal.TreeElimination())


def test_likelihood_evidence_on_shared_tables():
    tables = credal.Extensive([[0.2, 0.8], [0.9, 0.1]], shared="expert")
    net = credal.Network([credal.Node(name, STATES, tables) for name in "AB"])
    seen = {"B": credal.Likelihood({"true": 1, "false": 3})}
    found = credal.probability(net, {"A": "true", "B": "false"}, seen)
    p = np.linspace(0.2, 0.9, 100_001)
    truth = 3 * p * (1 - p) / (p + 3 * (1 - p))
    assert tuple(found) == pytest.approx((truth.min(), truth.max()))
    assert len(found.witness("upper")) == 2


def test_widening_keeps_the_ties():
    net = credal.Network(
        [credal.Node(name, STATES, credal.Shared("bias", [0.5, 0.5])) for name in "AB"]
    )
    for wide in (credal.contaminate(net, 0.2, nodes="A"), credal.perturb(net, distance=0.1)):
        assert wide["A"].rows[0] == wide["B"].rows[0]
        assert tuple(credal.probability(wide, {"A": "true", "B": "false"})) == pytest.approx(
            (0.24, 0.25)
        )


def test_shared_links_of_a_noisy_or():
    link = credal.Shared("link", between(0.1, 0.8))
    effects = [credal.NoisyOr(name, {"cause": link}) for name in "AB"]
    net = credal.Network([credal.Node("cause", STATES, [0.5, 0.5]), *effects])
    found = credal.probability(net, {"A": "true", "B": "false"})
    assert tuple(found) == pytest.approx((0.045, 0.125))
    assert found.witness("upper")["B"].links == pytest.approx({"cause": 0.5}, rel=1e-4)


def test_two_sets_under_one_name_are_refused():
    with pytest.raises(credal.ModelError, match="'bias' is shared, but has one set in 'c0'"):
        credal.Network(
            [*coins(0.1, 0.2, 1), credal.Node("other", STATES, credal.Shared("bias", [0.5, 0.5]))]
        )


def test_extensive_sets_match_their_tables():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        tables = {"B": rng.dirichlet([1] * 3, (3, 2)), "C": rng.dirichlet([1] * 2, (2, 3, 2))}
        net = credal.Network(
            [
                credal.Node("A", range(2), rng.dirichlet([1, 1])),
                credal.Node("B", range(3), credal.Extensive(tables["B"]), ["A"]),
                credal.Node("C", range(2), credal.Extensive(tables["C"]), ["B", "A"]),
            ]
        )
        members = [
            net.with_tables([net["A"].table, *own]) for own in itertools.product(*tables.values())
        ]
        values = [credal.query(own, "A", {"C": 0}).lower[0] for own in members]
        truth, found = pytest.approx((min(values), max(values))), credal.query(net, "A", {"C": 0})
        assert found[0] == truth
        assert credal.marginals(net, {"C": 0})["A"][0] == truth
        assert credal.query(net, "A", {"C": 0}, method=credal.TreeElimination())[0] == truth
        assert credal.query(found.witness(0, "upper"), "A", {"C": 0}).lower[0] == pytest.approx(
            max(values)
        )
        wide = [
            credal.query(credal.contaminate(own, 0.1, nodes=["B", "C"]), "A", {"C": 0})
            for own in members
        ]
        ends = min(own.lower[0] for own in wide), max(own.upper[0] for own in wide)
        assert credal.query(credal.contaminate(net, 0.1, nodes=["B", "C"]), "A", {"C": 0})[
            0
        ] == pytest.approx(ends)
        assert {share.label for share in credal.explain(net, "A", {"C": 0}).nodes} == {"B", "C"}


def test_a_shared_extensive_set_may_be_best_between_its_tables():
    tables = credal.Extensive([[0.2, 0.8], [0.9, 0.1]], shared="expert")
    net = credal.Network([credal.Node(name, STATES, tables) for name in "AB"])
    found = credal.probability(net, {"A": "true", "B": "false"})
    assert tuple(found) == pytest.approx((0.09, 0.25))
    assert found.witness("upper")["A"].rows == found.witness("upper")["B"].rows
    assert isinstance(net["A"].rows.tables[0], Rows)
