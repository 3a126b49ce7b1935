"""Likelihood evidence, against the weighted joint tables of every member."""

import itertools
import math
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from checks import assert_member
from reference import joints, random_network

import credal
from credal import Likelihood

ASIA = credal.example("asia")
WIDE = credal.contaminate(ASIA, 0.05)
SHARP = {"xray": Likelihood({"yes": 0.8, "no": 0.2})}
BLURRED = {"xray": Likelihood({"yes": (0.6, 0.8), "no": (0.1, 0.2)})}


def weighted(net, evidence):
    """The joint posteriors of all members, under every choice of the weights' ends."""
    tables = joints(net)
    for name, seen in evidence.items():
        states, shape = net[name].states, [1] * tables.ndim
        shape[1 + net.index(name)] = len(states)
        if isinstance(seen, Likelihood):
            choices = itertools.product(*(set(seen.weights[state]) for state in states))
        else:
            choices = [[state == seen for state in states]]
        tables = np.concatenate([tables * np.reshape(own, shape) for own in choices])
    totals = tables.sum(tuple(range(1, tables.ndim)), keepdims=True)
    return tables[totals.ravel() > 0] / totals[totals.ravel() > 0]


def marginal(tables, variable):
    return tables.sum(tuple(axis for axis in range(1, tables.ndim) if axis != 1 + variable))


def random_case(seed):
    rng = np.random.default_rng(seed)
    net = random_network(rng, variables=4, members=1 if seed % 4 == 0 else 60)
    first, second, third = (net.nodes[at] for at in rng.permutation(len(net))[:3])

    def weight():
        low, high = sorted(rng.random(2) * 7)
        return [low, low, (low, high), (0, high), 0][rng.integers(2 if seed % 8 == 0 else 5)]

    evidence = {n.name: Likelihood({s: weight() for s in n.states}) for n in (first, second)}
    return net, evidence | ({third.name: third.states[0]} if seed % 3 == 0 else {})


def assert_ends(found, truth):
    np.testing.assert_allclose([found.lower, found.upper], [truth.min(0), truth.max(0)], 1e-8)


@pytest.mark.parametrize("seed", range(60))
def test_every_question_agrees_with_enumeration(seed):
    net, evidence = random_case(seed)
    truth, node = weighted(net, evidence), net.nodes[0]
    if not len(truth):
        with pytest.raises(credal.ImpossibleEvidence, match="~"):
            credal.query(net, node.name, evidence)
        return
    every = credal.marginals(net, evidence)
    assert list(every) == [own.name for own in net] and len(every) == len(net) and every.exact
    for variable, bounds in enumerate(every.values()):
        assert_ends(bounds, marginal(truth, variable))
    own, bounds = marginal(truth, 0), credal.query(net, node.name, evidence)
    assert_ends(bounds, own)
    assert_ends(credal.query(net, node.name, evidence, method=credal.TreeElimination()), own)
    values = np.arange(len(node.states)) + 1.0
    mean = credal.expectation(net, node.name, values, evidence)
    assert_ends(mean, own @ values)
    chance = credal.probability(net, {node.name: node.states[0]}, evidence)
    assert_ends(chance, own[:, 0])
    for side, end in (("lower", np.min), ("upper", np.max)):
        members = [found.witness(node.states[0], side) for found in (bounds, every[node.name])]
        for member in (*members, chance.witness(side)):
            assert_member(member, net)
            attained = end(marginal(weighted(member, evidence), 0)[:, 0])
            np.testing.assert_allclose(attained, end(own[:, 0]), 1e-8)


def test_a_large_event_keeps_its_likelihood():
    coins = [
        credal.Node(f"C{at}", ["h", "t"], credal.Intervals([0.4, 0], [0.5, 1])) for at in range(9)
    ]
    net, evidence = credal.Network(coins, "coins"), {"C0": Likelihood({"h": 3, "t": 1})}
    found = credal.probability(net, {coin.name: "h" for coin in coins}, evidence)
    assert tuple(found) == pytest.approx((2 / 3 * 0.4**8, 0.75 * 0.5**8), rel=1e-9)
    assert "| C0~(h: 3, t: 1))" in repr(found)
    assert_member(found.witness("upper"), net)
    assert found.witness("upper").description == "coins"


@pytest.mark.parametrize("count", [3, 80])
def test_a_fault_tree_takes_a_likelihood(count):
    failure = credal.Intervals([0.001, 0], [0.002, 1])
    events = [credal.Node(f"E{at}", ["true", "false"], failure) for at in range(count)]
    net = credal.Network([*events, credal.Gate("Top", "or", [event.name for event in events])])
    evidence = {"Top": Likelihood({"true": (10, 20), "false": 1})}
    found = credal.query(net, "Top", evidence)
    odds = 10 * (0.999**-count - 1), 20 * (0.998**-count - 1)
    assert found["true"] == pytest.approx([own / (1 + own) for own in odds], rel=1e-8)
    names = [node.name for node in found.witness("true", "upper")]
    assert names == [node.name for node in net]
    assert "likelihood of Top" in [s.label for s in credal.explain(net, "Top", evidence).nodes]


@pytest.mark.parametrize("scale", [2.0**-1070, 2.0**-1000, 2.0**1000, 2.0**1021])
def test_a_power_of_two_changes_no_digit(scale):
    def ends(factor):
        weights = {"yes": (3 * factor, 5 * factor), "no": factor}
        return credal.query(WIDE, "lung", {"xray": Likelihood(weights)})["yes"]

    assert ends(scale) == ends(1)


@pytest.mark.parametrize(("large", "tiny"), [(1, 1e-300), (1e300, 1), (1e20, 1)])
def test_a_tiny_interval_keeps_its_digits(large, tiny):
    net = credal.Network([credal.Node("A", ["x", "y"], [0.5, 0.5])])
    evidence = {"A": Likelihood({"x": (tiny, 3 * tiny), "y": large})}
    expected = [tiny / large, 3 * tiny / large]
    for found in (credal.query(net, "A", evidence), credal.marginals(net, evidence)["A"]):
        np.testing.assert_allclose(found["x"], expected, 1e-9)


@pytest.mark.parametrize("method", [credal.RejectionSampling, credal.LikelihoodWeighting])
def test_samplers_take_numbers_only(method):
    found = credal.query(ASIA, "lung", SHARP, method=method(50_000, 1))
    truth = credal.query(ASIA, "lung", SHARP)
    assert (abs(found.lower - truth.lower) < 4 * found.standard_error).all()
    with pytest.raises(credal.QueryError, match="one weight for each state"):
        credal.query(ASIA, "lung", BLURRED, method=method())


def test_the_weights_decide():
    utilities = {"wait": [-100, 0], "treat": [-10, -20]}
    for weight, kept in ((2, ("wait",)), ((2, 50), ("wait", "treat")), (50, ("treat",))):
        evidence = {"xray": Likelihood({"yes": weight, "no": 1})}
        assert credal.decide(ASIA, "lung", utilities, evidence).options == kept


def test_explain_names_the_likelihood():
    found = credal.explain(ASIA, "lung", BLURRED, state="yes")
    assert found.title == "P(lung=yes | xray~(yes: 0.6..0.8, no: 0.1..0.2))"
    assert [(s.label, s.percent) for s in found.nodes] == [("likelihood of xray", "100.0%")]
    assert found.rows[0].label == "likelihood of xray (xray=no)"


def test_the_added_child_has_no_name_for_the_user():
    with pytest.raises(credal.QueryError, match="no variable"):
        credal.query(ASIA, "likelihood of xray", SHARP)
    assert "likelihood of xray" not in credal.marginals(ASIA, SHARP)
    net = credal.Network([*ASIA, credal.Node("likelihood of xray", ["a", "b"], [0.25, 0.75])])
    assert credal.marginals(net, SHARP)["likelihood of xray"]["a"] == pytest.approx((0.25, 0.25))


def test_a_batch_comes_back_from_other_processes():
    queries = [("lung", SHARP), ("lung", BLURRED), ("lung", {"xray": Likelihood({"yes": 1})})]
    with ProcessPoolExecutor(1) as pool:
        there = credal.query_many(WIDE, queries, executor=pool)
    for *found, error in (there, credal.query_many(WIDE, queries)):
        assert isinstance(error, credal.QueryError)
        for bounds, query in zip(found, queries, strict=False):
            assert repr(bounds) == repr(credal.query(WIDE, *query))
            assert_member(bounds.witness("yes", "upper"), WIDE)
    assert there[0]._question.net["smoke"] is WIDE["smoke"]


def test_pictures_show_only_the_network():
    pytest.importorskip("matplotlib")
    found = credal.marginals(WIDE, BLURRED)
    assert "likelihood" not in credal.to_dot(WIDE, found)
    texts = [text.get_text() for text in credal.plot.network(WIDE, found).axes[0].texts]
    assert texts and not any("likelihood" in text for text in texts)


def test_it_is_a_value():
    own = BLURRED["xray"]
    assert {pickle.loads(pickle.dumps(own)), eval(repr(own))} == {own}
    assert Likelihood({"a": np.float32(2), "b": np.array([1, 3])}) == Likelihood(
        {"a": 2, "b": (1, 3)}
    )


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([0.8, 0.2], "must map states"),
        ({"yes": 1}, "lacks a weight for 'no'"),
        ({"yes": 1, "No": 1}, "nearest is 'no'"),
        *(({"yes": own, "no": 1}, "finite and at least 0") for own in (-1, math.nan, 10**400)),
        ({"yes": (1, math.inf), "no": 1}, "finite and at least 0"),
        *(({"yes": own, "no": 1}, "a number or") for own in ("1", None, (1, 2, 3), 1j)),
        ({"yes": (2, 1), "no": 1}, "low end above"),
        ({"yes": 1e300, "no": 1e-300}, "differ by a factor"),
    ],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(credal.QueryError, match=cause):
        credal.query(ASIA, "lung", {"xray": Likelihood(weights)})


def test_what_cannot_be_asked():
    with pytest.raises(credal.ImpossibleEvidence):
        credal.probability(ASIA, {"lung": "yes"}, {"xray": Likelihood({"yes": 0, "no": (0, 0)})})
    with pytest.raises(credal.QueryError, match="no event"):
        credal.probability(ASIA, SHARP)
    net = credal.Network([credal.Node("A", [0, 1], [0.5, 0.5])])
    with pytest.raises(credal.QueryError, match="two weights"):
        credal.query(net, "A", {"A": Likelihood({0: 1, "0": 2, 1: 1})})
