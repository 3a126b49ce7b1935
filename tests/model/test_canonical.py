"""Gates and noisy nodes, against a plain enumeration of their definitions."""

import itertools
import math
import pickle

import numpy as np
import pytest

import credal
from credal import Gate, Network, Node, NoisyMax, NoisyOr
from credal.model.expansion import expand
from credal.model.rows import Rows

TF = ("true", "false")


def events(count, chance=0.5):
    return [Node(f"E{number}", TF, [chance, 1 - chance]) for number in range(count)]


def names(nodes):
    return [node.name for node in nodes]


def random_roots(rng, count):
    sizes = rng.integers(2, 4, count)
    return [
        Node(f"E{at}", ["a", "b", "c"][:n], rng.dirichlet([3] * n)) for at, n in enumerate(sizes)
    ]


def some(rng, states, least):
    return rng.permutation(states)[: rng.integers(least, len(states) + 1)].tolist()


def random_gate(rng):
    """A network, and the table that the definition gives its node Y."""
    rule = ["and", "or", "xor", "not", "least"][rng.integers(5)]
    roots = random_roots(rng, 1 if rule == "not" else rng.integers(rule == "least", 7))
    rule = int(rng.integers(1, len(roots) + 1)) if rule == "least" else rule
    inputs, table = {root.name: some(rng, root.states, 1) for root in roots}, []
    for states in itertools.product(*(root.states for root in roots)):
        count = sum(state in own for state, own in zip(states, inputs.values(), strict=True))
        named = {"and": count == len(roots), "or": count > 0, "xor": count % 2, "not": count == 0}
        holds = count >= rule if isinstance(rule, int) else named[rule]
        table.append([1, 0] if holds else [0, 1])
    return Network([Gate("Y", rule, inputs), *roots]), np.array(table)


def random_noisy_max(rng):
    roots, states = random_roots(rng, rng.integers(4)), [*"xyz"][: rng.integers(2, 4)]
    ranking, leak = rng.permutation(states).tolist(), rng.dirichlet(np.ones(len(states)))
    links = {
        root.name: {
            state: rng.dirichlet(np.ones(len(states))) for state in some(rng, root.states, 0)
        }
        for root in roots
    }
    table = []
    for seen in itertools.product(*(root.states for root in roots)):
        pairs = zip(seen, links.values(), strict=True)
        acting, row = [leak, *(own[s] for s, own in pairs if s in own)], np.zeros(len(states))
        for draws in itertools.product(range(len(states)), repeat=len(acting)):
            strongest = min(draws, key=lambda draw: ranking.index(states[draw]))
            row[strongest] += math.prod(own[draw] for own, draw in zip(acting, draws, strict=True))
        table.append(row)
    return Network([NoisyMax("Y", states, links, leak, ranking), *roots]), np.array(table)


def random_noisy_or(rng):
    roots = events(rng.integers(6))
    chances, leak = rng.choice([0, 1, *rng.random(5)], len(roots)), rng.choice([0, rng.random()])
    absent = np.array(
        [
            (1 - leak) * np.prod(1 - chances * acts)
            for acts in itertools.product([1, 0], repeat=len(roots))
        ]
    )
    node = NoisyOr("Y", dict(zip(names(roots), chances, strict=True)), leak)
    return Network([node, *roots]), np.c_[1 - absent, absent]


KINDS = pytest.mark.parametrize("make", [random_gate, random_noisy_max, random_noisy_or])


def cases(make, count=40):
    return (make(np.random.default_rng(seed)) for seed in range(count))


def table_of_chain(net):
    """Y's table, from a plain product of the tables of its expansion."""
    chain, family = expand(net).net, [*net.parent_positions[0], 0]
    axes, product = [], np.ones(())
    steps = [v for v in chain.topological_order if v not in family[:-1]]
    for done, step in enumerate(steps, 1):
        own = [*chain.parent_positions[step], step]
        later = {parent for v in steps[done:] for parent in chain.parent_positions[v]}
        kept = sorted({*axes, *own} & {*family, *later})
        axes, product = kept, np.einsum(product, axes, chain.nodes[step].table, own, kept)
    return np.einsum(product, axes, family).reshape(-1, len(net["Y"].states))


@KINDS
def test_the_table_follows_the_definition(make):
    for net, table in cases(make):
        assert net["Y"].table.shape[:-1] == tuple(map(len, net["Y"].parent_states))
        assert net["Y"].rows.lower == pytest.approx(table) and net["Y"].entries == table.size


@KINDS
@pytest.mark.parametrize("radix", [2, 16])
def test_the_chain_follows_the_definition(monkeypatch, make, radix):
    monkeypatch.setattr("credal.model.gates.SMALL_TABLE", 2)
    monkeypatch.setattr("credal.model.gates.RADIX", radix)
    for net, table in cases(make):
        assert table_of_chain(net) == pytest.approx(table)
        expansion = expand(net)
        assert expansion.collapse(net, expansion.net) == net


@pytest.mark.parametrize(
    ("count", "least"),
    [(40, k) for k in (1, 15, 16, 17, 20, 21, 24, 25, 26, 40)] + [(70, 32), (70, 33), (520, 257)],
)
def test_a_counter_follows_the_binomial_formula(count, least):
    chance = (least - 0.5) / count
    roots = events(count, chance)
    chain = expand(Network([*roots, Gate("Y", least, names(roots))])).net
    terms = (
        math.comb(count, k) * chance**k * (1 - chance) ** (count - k)
        for k in range(least, count + 1)
    )
    assert credal.query(chain, "Y").lower[0] == pytest.approx(sum(terms), rel=1e-9)
    assert sum(node.rows.lower.size for node in chain) < 1500 * count


def test_a_thousand_inputs():
    roots = events(1000, 0.001)
    for node, truth in (
        (Gate("Y", "or", names(roots)), 1 - 0.999**1000),
        (Gate("Y", "xor", names(roots)), (1 - 0.998**1000) / 2),
        (Gate("Y", "and", dict.fromkeys(names(roots), "false")), 0.999**1000),
        (NoisyOr("Y", dict.fromkeys(names(roots), 0.5), 0.1), 1 - 0.9 * 0.9995**1000),
    ):
        net = Network([*roots, node])
        assert credal.query(net, "Y")["true"] == pytest.approx((truth, truth))
        assert pickle.loads(pickle.dumps(net)) == net
        with pytest.raises(credal.LimitExceeded, match="'Y': its table would have over"):
            net["Y"].table.sum()


@KINDS
def test_samples_follow_the_table(make):
    for net, table in cases(make, 8):
        columns, rows = credal.sample(net, 4000, seed=0), np.zeros(4000, int)
        assert list(columns) == names(net)
        for parent, states in zip(net["Y"].parents, net["Y"].parent_states, strict=True):
            rows = rows * len(states) + [states.index(state) for state in columns[parent]]
        seen = np.zeros(table.shape)
        np.add.at(seen, (rows, [net["Y"].states.index(state) for state in columns["Y"]]), 1)
        expected = seen.sum(1, keepdims=True) * table
        assert (abs(seen - expected) <= 5 * np.sqrt(expected) + 2 * (table > 0)).all()


@KINDS
def test_pickles_and_tables_are_equal(make):
    for net, _ in cases(make, 10):
        node, copy = net["Y"], pickle.loads(pickle.dumps(net))["Y"]
        assert (copy, type(copy), hash(copy)) == (node, type(node), hash(node))
        plain = net.replace(Node("Y", node.states, node.table, node.parents))["Y"]
        assert plain == node and node == plain


def test_equality_follows_the_definition():
    def bound(node):
        return Network([*events(2), Node("M", [0, 1, 2], [0.2, 0.3, 0.5]), node])["Y"]

    pair = ["E0", "E1"]
    assert bound(Gate("Y", "OR", pair)) == bound(Gate("Y", "or", {"E0": True, "E1": ["true"]}))
    assert bound(Gate("Y", "or", {"M": [2, 0, 0]})) == bound(Gate("Y", "or", {"M": ["0", "2"]}))
    distinct = [
        Gate("Y", "or", pair),
        Gate("Y", "and", pair),
        Gate("Y", "or", {"E0": "true", "E1": "false"}),
        NoisyOr("Y", {"E0": 0.5, "E1": 0.5}),
        NoisyOr("Y", {"E0": 0.5, "E1": (0.5, 0.6)}),
        NoisyOr("Y", {"E0": 0.5, "E1": 0.5}, 0.1),
        Node("Y", TF, np.full((4, 2), 0.5), pair),
    ]
    for one, other in itertools.product(distinct, repeat=2):
        assert (bound(one) == bound(other)) == (one is other)


@pytest.mark.parametrize("make", [random_noisy_max, random_noisy_or])
def test_contamination_widens_each_link_once(make):
    for net, _ in cases(make, 12):
        node, wide = net["Y"], credal.contaminate(net, 0.1, nodes="Y")
        own, corners = node.parameters.lower, np.eye(len(node.states))
        assert type(wide["Y"]) is type(node)
        assert wide["Y"].parameters.lower == pytest.approx(0.9 * own)
        if len(corners) ** len(own) <= 81:
            members = (
                net.replace(node.with_parameters(Rows.of_points(0.9 * own + 0.1 * np.array(q))))
                for q in itertools.product(corners, repeat=len(own))
            )
            answers = [credal.query(member, "Y").lower for member in members]
            found = credal.query(wide, "Y")
            assert found.lower == pytest.approx(np.min(answers, 0), abs=1e-6)
            assert found.upper == pytest.approx(np.max(answers, 0), abs=1e-6)


def test_contamination_leaves_a_gate():
    for net, _ in cases(random_gate, 5):
        assert credal.contaminate(net, 0.1)["Y"] is net["Y"]


def test_the_rows_of_imprecise_links_enclose_them():
    node = Network([*events(2), NoisyOr("Y", {"E0": (0.2, 0.4), "E1": 0.5}, (0, 0.1))])["Y"]
    assert (node.links, node.leak) == ({"E0": (0.2, 0.4), "E1": 0.5}, (0, pytest.approx(0.1)))
    assert node.rows.lower[:, 0] == pytest.approx([0.6, 0.2, 0.5, 0])
    assert node.rows.upper[:, 0] == pytest.approx([0.73, 0.46, 0.55, 0.1])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Gate("Y", "nand", ["E0"]), "its rule must be"),
        (lambda: Gate("Y", True, ["E0"]), "its rule must be"),
        (lambda: Gate("Y", 1.5, ["E0", "E1"]), "its rule must be"),
        (lambda: Gate("Y", 0, ["E0"]), "at least 0 of 1"),
        (lambda: Gate("Y", 2, ["E0"]), "at least 2 of 1"),
        (lambda: Gate("Y", "not", ["E0", "E1"]), "takes one input"),
        (lambda: Gate("Y", "or", "E0"), "must be a list"),
        (lambda: Gate("Y", "or", ["E0", "E0"]), "twice"),
        (lambda: Gate("Y", "or", ["E0"], [*"abc"]), "two states"),
        (lambda: Gate("Y", "or", {"E0": []}), "needs a state"),
        (lambda: Gate("Y", "or", {"E0": "ture"}), "no state 'ture'"),
        (lambda: Gate("Y", "or", ["E0"], ["yes", "no"]), "no state 'yes'"),
        (lambda: Gate("Y", "or", ["E7"]), "unknown parent"),
        (lambda: NoisyOr("Y", ["E0"]), "must be a dict"),
        (lambda: NoisyOr("Y", {"E0": 1.5}), "between 0 and 1"),
        (lambda: NoisyOr("Y", {"E0": math.nan}), "between 0 and 1"),
        (lambda: NoisyOr("Y", {"E0": (0.6, 0.4)}), "low end first"),
        (lambda: NoisyOr("Y", {"E0": "0.5"}), "a number or a"),
        (lambda: NoisyOr("Y", {"E0": 0.5}, (0, 0.1, 0.2)), "the leak must be"),
        (lambda: NoisyOr("Y", {}, states=[*"abc"]), "two states"),
        (lambda: NoisyMax("Y", TF, {"E0": [0.5, 0.5]}), "dict of rows"),
        (lambda: NoisyMax("Y", TF, {"E0": {"true": [0.2, 0.3, 0.5]}}), r"\(E0=true\): there are 3"),
        (lambda: NoisyMax("Y", TF, {}, [0.5, 0.9]), r"\(leak\)"),
        (lambda: NoisyMax("Y", TF, {}, ranking=["true"]), "must list each"),
        (lambda: NoisyMax("Y", TF, {"E0": {"true": [1, 0], True: [1, 0]}}), "twice"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(credal.ModelError, match=f"'Y'.*{cause}"):
        Network([*events(2), make()])
