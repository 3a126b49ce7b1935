"""Arc reversal keeps the joint distribution."""

import numpy as np
import pytest
from reference import joints, random_network

import credal

ASIA = credal.example("asia")


def test_every_arc_is_reversed_or_would_make_a_cycle():
    outcomes = set()
    for seed in range(25):
        net = random_network(np.random.default_rng(seed), members=1, zeros=0.3)
        for parent, child in [(own, node.name) for node in net for own in node.parents]:
            below = {node.name for node in net if parent in node.parents} - {child}
            for _ in net:
                below |= {node.name for node in net if below.intersection(node.parents)}
            outcomes.add(child in below)
            if child in below:
                with pytest.raises(credal.QueryError, match="cycle"):
                    credal.reverse_arc(net, parent, child)
                continue
            turned = credal.reverse_arc(net, parent, child)
            assert turned[parent].parents[-1] == child and parent not in turned[child].parents
            np.testing.assert_allclose(joints(turned), joints(net), rtol=1e-13)
    assert outcomes == {True, False}


def pair(prior, rows):
    nodes = credal.Node("A", range(len(prior)), prior), credal.Node("B", range(2), rows, ["A"])
    return credal.Network(nodes)


def test_an_impossible_condition_keeps_the_prior():
    turned = credal.reverse_arc(pair([0.2, 0.8], [[1, 0], [1, 0]]), "A", "B")
    np.testing.assert_allclose(turned["A"].table, [[0.2, 0.8]] * 2)


def test_rare_entries_keep_their_digits_or_are_refused():
    turned = credal.reverse_arc(pair([1e-200, 1], [[1e-200, 1], [1e-250, 1]]), "A", "B")
    np.testing.assert_allclose(turned["A"].table[:, 0], [1e-150, 1e-200], rtol=1e-14)
    for rare in (1e-200, 1e-120):  # B's own entry would be zero, or have few digits
        with pytest.raises(credal.LimitExceeded, match="too small"):
            credal.reverse_arc(pair([1e-200, 1], [[rare, 1], [0, 1]]), "A", "B")


def causes(count):
    return [
        credal.Node(f"E{i}", ["true", "false"], credal.Shared("p", [0.1, 0.9]))
        for i in range(count)
    ]


def test_gates_and_noisy_nodes_become_tables():
    gate, noisy = credal.Gate("G", "or", ["E0", "E1"]), credal.NoisyOr("N", {"G": 0.7, "E2": 0.4})
    net = credal.Network([*causes(3), gate, noisy], "credit")
    for arc in (("G", "N"), ("E0", "G")):
        turned = credal.reverse_arc(net, *arc)
        assert type(turned["G"]) is credal.Node and turned.description == "credit"
        np.testing.assert_allclose(joints(turned), joints(net), rtol=1e-13)


def test_refusals():
    wide = credal.Network([*causes(99), credal.Gate("G", "or", [f"E{i}" for i in range(99)])])
    with pytest.raises(credal.LimitExceeded, match="33,554,432 entries"):
        credal.reverse_arc(wide, "E0", "G")
    for arguments, cause in (
        ((ASIA, "lung", "smoke"), "there is one from 'smoke' to 'lung'"),
        ((ASIA, "lung", "lung"), "no arc"),
        ((ASIA, "smok", "lung"), "nearest is 'smoke'"),
        ((credal.contaminate(ASIA, 0.1), "smoke", "lung"), "imprecise"),
        (("asia", "smoke", "lung"), "must be a Network"),
    ):
        with pytest.raises(credal.QueryError, match=cause):
            credal.reverse_arc(*arguments)
