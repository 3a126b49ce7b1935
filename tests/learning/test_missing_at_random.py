"""Cells missing at random, and the note on what unknown ones cost."""

import warnings

import numpy as np
import pytest

import credal
from credal.cli import main

AT_RANDOM = credal.ImpreciseDirichlet(missing="at-random")
ARCS = [("A", "B")]
GAPPY = {"A": ["x", "y"] * 50, "B": ["u", "v"] * 20 + [None] * 60, "C": ["p"] * 2 + ["q"] * 98}


@pytest.fixture
def widened():
    with pytest.warns(credal.LearningWarning, match="learned for B. .*at-random") as caught:
        net = credal.learn(GAPPY, [*ARCS, ("C", "A")])
    assert caught[0].filename == __file__
    return net


def test_each_family_counts_its_whole_cases():
    rng = np.random.default_rng(0)
    causes = [credal.Node(name, ["true", "false"], [0.3, 0.7]) for name in "AB"]
    table = credal.Node("D", ["a", "b", "c"], np.full((4, 3), 1 / 3), ["A", "C"])
    net = credal.Network([*causes, credal.NoisyOr("C", {"A": 0.8, "B": 0.4}, leak=0.1), table])
    full = {name: np.array(own) for name, own in credal.sample(net, 200, seed=0).items()}
    seen = {name: rng.random(200) < 0.7 for name in full}
    learned = credal.learn({n: np.where(seen[n], full[n], None) for n in full}, net, AT_RANDOM)
    for node in net:
        is_whole = np.all([seen[name] for name in (node.name, *node.parents)], 0)
        whole = {name: own[is_whole] for name, own in full.items()}
        assert learned[node.name] == credal.learn(whole, net)[node.name]
    assert learned.description == ""


def test_shared_rows_pool_their_whole_cases():
    make = credal.Shared("make", [0.5, 0.5])
    pumps = credal.Network(credal.Node(name, ["failed", "ran"], make) for name in "AB")
    row = credal.learn({"A": ["failed", None], "B": ["ran", "ran"]}, pumps, AT_RANDOM)["B"].rows[0]
    assert (row.lower[0], row.upper[0]) == pytest.approx((1 / 5, 3 / 5))


def test_what_a_gate_reveals_does_not_bias_its_inputs():
    inputs = [credal.Node(name, ["true", "false"], [0.5, 0.5]) for name in "AB"]
    net = credal.Network([*inputs, credal.Gate("G", "or", ["A", "B"])])
    data = credal.sample(net, 400, seed=0) | {"A": [None] * 400}
    assert credal.learn(data, net, AT_RANDOM)["A"].rows[0].upper.tolist() == [1, 1]


def test_vacuous_answers_say_why(widened, tmp_path):
    credal.save(widened, tmp_path / "net.json")
    net = credal.load(tmp_path / "net.json")
    for result in (
        credal.query(net, "B"),
        credal.probability(net, {"B": "u"}, {"C": credal.Likelihood({"p": 1, "q": 2})}),
        credal.decide(net, "B", {"bet": [1, -1], "pass": [0, 0]}),
        credal.classify(net, "A", {"B": ["u", "v"]}),
    ):
        assert "widths learned for B." in result.note
        assert repr(result).endswith(result.note)
        assert "Note:" in result._repr_html_()
        assert result.to_dict()["note"] == result.note
    assert "Note:" in repr(credal.marginals(net))


def test_other_answers_have_no_note(widened):
    few_cases = credal.query(widened, "A", {"C": "p"})
    assert few_cases["x"] == pytest.approx((0.25, 0.75))
    decided = credal.decide(widened, "B", {"bet": [9, -1], "pass": [0, 0]})
    for result in (few_cases, credal.query(widened, "C", {"B": "u"}), decided):
        assert result.note == "" and "note" not in result.to_dict()


@pytest.mark.parametrize("text", ["[", "3", "[[]]", "null"])
def test_a_description_is_free_text(widened, text):
    net = credal.Network(widened, f"Widened by missing cells: {text}")
    assert credal.query(net, "B").note == ""


def test_a_few_gaps_give_no_warning():
    with warnings.catch_warnings(action="error"):
        net = credal.learn({"A": ["x", "y"] * 50, "B": ["u", "v"] * 49 + [None] * 2}, ARCS)
    assert net.description == ""


@pytest.mark.parametrize("missing", ["random", None, ["NA"]])
def test_another_word_is_refused(missing):
    with pytest.raises(credal.QueryError, match="'unknown' or 'at-random'"):
        credal.ImpreciseDirichlet(missing=missing)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text("A,B\n" + "x,u\ny,v\nx,?\ny,?\n" * 20)
    command = ["learn", "d.csv", "--arc", "A", "B", "--missing", "?", "-o", "n.json"]
    assert main(command) == 0
    assert "--missing-at-random" in capsys.readouterr().err
    assert main([*command, "--missing-at-random"]) == 0
    assert not capsys.readouterr().err
    assert credal.load("n.json") == credal.learn("d.csv", ARCS, AT_RANDOM, missing="?")
