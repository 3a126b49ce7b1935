import itertools

import numpy as np
import pytest
from reference import joints, random_network

import credal
from credal.learning.counts import complete_counts
from credal.learning.dataset import prepare
from credal.learning.expectation import Expectation

# The twelve patients of the lecture.
PATIENTS = {"Fever": list("TFFFTFFTTTFT"), "Pneumonia": list("FFTTTFFFTTFF")}
ARC = [("Pneumonia", "Fever")]


def punched(net, count, share, seed):
    rng, columns = np.random.default_rng(seed), credal.sample(net, count, seed=seed)
    return {name: np.where(rng.random(count) < share, None, c) for name, c in columns.items()}


def test_the_lectures_estimates():
    def fever(estimator):
        net = credal.learn(PATIENTS, ARC, estimator)
        return credal.query(net, "Fever", {"Pneumonia": "T"})["T"]

    beta = credal.Dirichlet({"Fever": {"T": 3, "F": 4}})
    assert fever(credal.MaximumLikelihood()) == pytest.approx((0.6, 0.6))
    assert beta.posterior(PATIENTS, ARC)["Fever"][1].tolist() == [6, 6]
    assert fever(beta) == pytest.approx((0.5, 0.5))
    assert fever(credal.ImpreciseDirichlet(0.5)) == pytest.approx((3 / 5.5, 3.5 / 5.5))


@pytest.mark.parametrize("share", [0, 0.2])
def test_a_network_is_recovered_from_its_own_samples(share):
    asia = credal.example("asia")
    learned = credal.learn(punched(asia, 100_000, share, 0), asia, credal.Dirichlet(0.01))
    assert np.abs(joints(learned) - joints(asia)).sum() < 0.02


def test_intervals_are_the_envelope_of_every_completion():
    for seed in range(25):
        net = random_network(np.random.default_rng(seed), variables=3, members=1)
        data = punched(net, 4, 0.25, seed)
        gaps = [(n, row) for n in net for row, cell in enumerate(data[n.name]) if cell is None][:4]
        for node in net:
            for row in range(4):
                if data[node.name][row] is None and (node, row) not in gaps:
                    data[node.name][row] = node.states[0]
        wide, completions = credal.learn(data, net), []
        for states in itertools.product(*(node.states for node, _ in gaps)):
            for (node, row), state in zip(gaps, states, strict=True):
                data[node.name][row] = state
            completions.append(credal.learn(data, net))
        for node in wide:
            rows = [completion[node.name].rows for completion in completions]
            assert node.rows.lower == pytest.approx(np.min([own.lower for own in rows], 0))
            assert node.rows.upper == pytest.approx(np.max([own.upper for own in rows], 0))


@pytest.mark.parametrize("splitting", [0, 10**9])
def test_expected_counts_agree_with_the_full_joint(monkeypatch, splitting):
    monkeypatch.setattr("credal.learning.expectation.WORTH_SPLITTING", splitting)
    for seed in range(20):
        net = random_network(np.random.default_rng(seed), variables=6, members=1)
        data, joint = prepare(punched(net, 30, 0.4, seed), net), joints(net)[0]
        total = np.zeros(joint.shape)
        for case in zip(*data.codes, strict=True):
            seen = tuple(slice(None) if state < 0 else state for state in case)
            total[seen] += joint[seen] / joint[seen].sum()
        truth = [np.einsum(total, range(6), data.family(variable)) for variable in range(6)]
        complete = np.concatenate([complete_counts(data, v) for v in range(6)], axis=None)
        found = Expectation(data, complete, 6).counts(np.concatenate([n.table for n in net], None))
        assert found == pytest.approx(np.concatenate(truth, axis=None), abs=1e-12)


def test_em_reaches_the_maximum():
    data = {"A": [*"xxyy", "x", "x"], "B": [*"uvuu", None, None]}
    net = credal.learn(data, [("A", "B")], credal.MaximumLikelihood())
    assert net["A"].table == pytest.approx([4 / 6, 2 / 6])
    assert net["B"].table == pytest.approx(np.array([[0.5, 0.5], [1, 0]]), abs=1e-7)
    with pytest.warns(credal.LearningWarning, match="EM still moved"):
        credal.learn(data | {"A": [None, *"xyyxx"]}, net, credal.MaximumLikelihood(iterations=1))


def test_em_finds_a_hidden_cause():
    signs = [credal.Node(name, [0, 1], [[0.9, 0.1], [0.2, 0.8]], ["H"]) for name in "ABCD"]
    data = credal.sample(
        credal.Network([credal.Node("H", [0, 1], [0.3, 0.7]), *signs]), 20_000, seed=0
    )
    del data["H"]
    arcs, estimator = [("H", name) for name in "ABCD"], credal.MaximumLikelihood()
    net = credal.learn(data, arcs, estimator, hidden={"H": ["p", "q"]})
    assert sorted(net["H"].table) == pytest.approx([0.3, 0.7], abs=0.02)
    with pytest.raises(credal.FormatError, match="no column is 'H'.*hidden"):
        credal.learn(data, net)
    assert credal.learn(data, net, hidden="H")["H"].rows.lower.max() == 0


@pytest.mark.filterwarnings("ignore:missing cells were taken")
def test_fixed_nodes_keep_their_rows():
    asia = credal.contaminate(credal.example("asia"), 0.1, nodes=["xray"])
    either = asia["either"]
    asia = asia.replace(credal.Node("either", either.states, either.table, either.parents))
    data = punched(credal.example("asia"), 500, 0.1, 0)
    for estimator in (credal.ImpreciseDirichlet(), credal.Dirichlet()):
        net = credal.learn(data, asia, estimator, fixed=["either", "xray"])
        assert net["either"] == asia["either"] and net["xray"] == asia["xray"]
        assert net["smoke"] != asia["smoke"]
    data["tub"][7], data["lung"][7], data["either"][7] = "yes", None, "no"
    with pytest.raises(credal.FormatError, match="row 8: gates or fixed nodes make"):
        credal.learn(data, asia, estimator, fixed="either")


def test_an_unseen_row():
    data, arcs = {"A": [*"xy"], "B": [*"xy"], "C": [*"uv"]}, [("A", "C"), ("B", "C")]
    row = credal.learn(data, arcs)["C"].rows[1]
    assert (row.lower.tolist(), row.upper.tolist()) == ([0, 0], [1, 1])
    net = credal.learn(data, arcs, credal.Dirichlet({"C": [1, 3]}))
    assert net["C"].table[0, 1].tolist() == [0.25, 0.75]
    with pytest.warns(credal.LearningWarning, match=r"C \(A=x, B=y\), C \(A=y, B=x\)") as caught:
        net = credal.learn(data, arcs, credal.MaximumLikelihood())
    assert net["C"].table[0, 1].tolist() == [0.5, 0.5] and caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: credal.ImpreciseDirichlet(0), "positive"),
        (lambda: credal.learn(PATIENTS, ARC, credal.Dirichlet(-1)), "not negative"),
        (lambda: credal.learn(PATIENTS, ARC, credal.Dirichlet({"fever": 1})), "nearest is 'Fever'"),
        (lambda: credal.learn(PATIENTS, ARC, credal.Dirichlet({"Fever": [1] * 3})), "shape"),
        (lambda: credal.learn(PATIENTS, [*ARC, ARC[0][::-1]]), "cycle"),
        (lambda: credal.learn(PATIENTS, ARC[0]), "is no arc"),
        (lambda: credal.learn({"A": [1], "B": []}, []), "'B' has 0 cells"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(credal.CredalError, match=cause):
        call()
