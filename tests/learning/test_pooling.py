"""Learning rows that share a name."""

import itertools

import numpy as np
import pytest

import credal
from credal import Dirichlet, Extensive, Intervals, Network, Node, NoisyOr, Shared, learn

TF = T, F = "true", "false"
ML = credal.MaximumLikelihood()
COINS = Network(Node(name, TF, Shared("p", [0.5, 0.5])) for name in "AB")
TOSSES = {"A": [T, T, F], "B": [T, T, T]}
STAY = [[0.9, 0.1], [0.2, 0.8]]


@pytest.mark.parametrize(
    ("estimator", "ends"),
    [(ML, [5 / 6] * 2), (Dirichlet(1), [6 / 8] * 2), (credal.ImpreciseDirichlet(), [5 / 8, 7 / 8])],
)
def test_counts_are_pooled_and_ties_kept(estimator, ends):
    net = learn(TOSSES, COINS, estimator)
    assert net.shared == COINS.shared
    assert [net["B"].rows.lower[0, 0], net["B"].rows.upper[0, 0]] == pytest.approx(ends)


def test_a_shared_row_has_one_prior():
    counts = Dirichlet({"A": [2, 3]}).posterior(TOSSES, COINS)
    assert counts["A"].tolist() == counts["B"].tolist() == [7, 4]
    assert Dirichlet(counts).posterior(TOSSES, COINS)["B"].tolist() == [12, 5]
    with pytest.raises(credal.QueryError, match="share 'p' must have one prior"):
        learn(TOSSES, COINS, Dirichlet({"A": 1, "B": 2}))


def test_pooled_intervals_enclose_those_of_every_completion():
    p, q = (Shared(name, [0.5, 0.5]) for name in "pq")
    net = Network([Node("A", TF, p), Node("B", TF, [p, q], ["A"]), Node("C", TF, [q, q], ["B"])])
    cells = np.array([[T, None, F, T], [None, T, F, None], [T, F, None, T]])
    wide = learn(dict(zip("ABC", cells.tolist(), strict=True)), net)
    gaps = np.equal(cells, None)
    for filling in itertools.product(TF, repeat=gaps.sum()):
        cells[gaps] = filling
        narrow = learn(dict(zip("ABC", cells.tolist(), strict=True)), net)
        for outer, inner in zip(wide, narrow, strict=True):
            assert (outer.rows.lower <= inner.rows.lower * (1 + 1e-12)).all()
            assert (outer.rows.upper >= inner.rows.upper * (1 - 1e-12)).all()


def test_em_reaches_the_tied_maximum_of_the_likelihood():
    # Only "either" is seen, so the likelihood is greatest where (1 - p)^2 = 16/25.
    net = Network([*COINS, credal.Gate("Any", "or", ["A", "B"])])
    found = learn({"Any": [T] * 9 + [F] * 16}, net, ML, hidden=["A", "B"])
    assert found["A"].table == pytest.approx([0.2, 0.8], rel=1e-6)
    assert found.shared == net.shared


def test_a_hidden_chain_is_recovered():
    emission = [Shared(f"seen {at}", row) for at, row in enumerate([[0.95, 0.05], [0.1, 0.9]])]
    seen = Node("Y", TF, emission, ["X"])
    first = Network([Node("X", TF, [0.5, 0.5]), seen])
    net = credal.unroll(first, [Node("X", TF, STAY, ["X[t-1]"]), seen], 8, shared=True)
    hidden = [f"X[{time}]" for time in range(8)]
    found = learn(credal.sample(net, 2000, seed=1), net, ML, hidden=hidden)
    assert found["X[7]"].table == pytest.approx(np.array(STAY), rel=0.15)
    assert found.shared == net.shared


def test_links_are_pooled():
    link = Shared("link", [0.7, 0.3])
    net = Network([*COINS, NoisyOr("C", {"A": link, "B": link}, leak=0.1)])
    cases = credal.sample(net, 5000, seed=1)
    assert learn(cases, net, ML)["C"].links["B"] == pytest.approx(0.7, rel=0.05)
    wide = learn(cases, net)
    assert wide.shared == net.shared and wide["C"].links["A"][1] > 0.7


@pytest.mark.parametrize("estimator", [ML, Dirichlet(1), credal.ImpreciseDirichlet()])
def test_what_a_fixed_node_shares_is_fixed(estimator):
    row = Shared("p", Intervals([0.1, 0], [0.3, 1]))
    net = Network([Node("A", TF, row), Node("B", TF, [row, [0.5, 0.5]], ["A"])])
    found = learn({"A": [T, F, F, F], "B": [T, T, F, None]}, net, estimator, fixed="A")
    assert found["B"].rows[0] == found["A"].rows[0] == row
    assert found["B"].rows.lower[1, 0] + found["B"].rows.upper[1, 0] == pytest.approx(1)


def test_em_uses_the_row_that_a_fixed_node_shares():
    row = Shared("p", [0.2, 0.8])
    net = Network([Node("A", TF, row), Node("B", TF, row), Node("C", TF, STAY, ["B"])])
    cases = {"A": [T, T], "B": [None, None], "C": [T, T]}
    counts = Dirichlet(0).posterior(cases, net, fixed="A")
    assert counts["C"][:, 0] == pytest.approx([0.4, 1.6])


def test_an_extensive_set_is_learned_as_rows_unless_it_is_fixed():
    def tested(shared):
        tables = Extensive([STAY, np.eye(2)], shared=shared)
        return Network([Node("A", TF, [0.5, 0.5]), *(Node(n, TF, tables, ["A"]) for n in "BC")])

    cases = {"A": [T, T, F, None], "B": [T, T, F, F], "C": [T, F, F, F]}
    found = learn(cases, tested(None), ML, fixed="C")
    assert found["C"] == tested(None)["C"] and not (found["B"].rows.tables or found.shared)
    assert learn(cases, tested("test"), ML, fixed="C")["B"] == tested("test")["B"]
    found = learn({name: own[:3] for name, own in cases.items()}, tested("test"), ML)
    assert found["B"].rows[0] == found["C"].rows[0] == Shared("test(row 0)", [0.75, 0.25])
