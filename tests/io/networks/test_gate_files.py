"""Gates and noisy nodes in JSON, in XDSL, and in the formats that have only tables."""

import json

import numpy as np
import pytest
from test_formats import SAMPLES

import credal
from credal import FormatError, Gate, Network, Node, NoisyMax, NoisyOr

LEVELS = ["high", "mild", "none"]
ROOTS = [Node("A", ["true", "false"], [0.1, 0.9]), Node("B", ["x", "y", "z"], [0.2, 0.3, 0.5])]
PRECISE = [
    Gate("Both", "and", {"A": "false", "B": ["x", "z"]}),
    Gate("On", "and", []),
    NoisyOr("Or", {"A": 0.7, "Both": 0.0}, 0.01),
    NoisyMax("Max", LEVELS, {"B": {"z": [0.5, 0.4, 0.1]}, "A": {}}, [0, 0.5, 0.5]),
    NoisyMax("Up", LEVELS, {"A": {"true": [0.5, 0.4, 0.1]}}, ranking=LEVELS[::-1]),
    NoisyMax("All", LEVELS, {"A": {"false": [0.5, 0.4, 0.1], "true": [0, 0.5, 0.5]}}),
]
IMPRECISE = [
    NoisyOr("Vague", {"A": (0.1, 0.3)}, (0.0, 0.2)),
    NoisyMax("Hull", LEVELS, {"B": {"y": credal.Vertices([[0.5, 0.5, 0], [0, 0.2, 0.8]])}}),
]
# What main has written stays readable: never edit this text.
CONTAMINATED = """{"format": "credal-network", "version": 2, "description": "", "nodes": [
{"name": "A", "states": ["x", "y"], "parents": [], "rows": [
{"base": {"a": [[1.0, 0.0]], "b": [0.5]}, "epsilon": 0.1, "receive": [1, 1]}]}]}"""


def saved(net, path):
    credal.save(net, path)
    return credal.load(path)


def wide(make, count=300):
    names = [f"X{number}" for number in range(count)]
    return Network([*(Node(name, ["true", "false"], [0.5, 0.5]) for name in names), make(names)])


def test_json_keeps_every_kind(tmp_path):
    net = Network([*IMPRECISE, *PRECISE, *ROOTS])
    again = saved(net, tmp_path / "a.json")
    assert again == net and list(map(type, again)) == list(map(type, net))
    assert json.loads((tmp_path / "a.json").read_text())["version"] == 2
    credal.save(Network(ROOTS), tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["version"] == 1


def test_older_json(load_text):
    old, asia = credal.load(SAMPLES / "asia-version-1.json"), credal.example("asia")
    assert type(old["either"]) is Node and type(asia["either"]) is Gate and old == asia
    assert load_text("a.json", CONTAMINATED)["A"].rows[0].upper == pytest.approx([0.55, 1])


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"kind": "gate"', '"kind": "latch"', 4, "kind must be one of"),
        ('"rule": 2', '"rule": 3', 4, "at least 3 of 2"),
        ('"rule": 2', '"rule": [2]', 4, "its rule must be"),
        ('"rule": 2, ', "", 4, "needs the field 'rule'"),
        ('"rule": 2', '"rule": 2, "rows": []', 4, "unknown field 'rows'"),
        ('["x", "z"]', '["x", "w"]', 4, "no state 'w'"),
        ('["x", "z"]', '"x"', 4, "'when' must list"),
        ('["A", "G"]', '["A", "A"]', 5, "twice"),
        ("[0.7, 0.3], ", "", 5, "needs 3 rows"),
        ("[0.7, 0.3]", "[0.7, 0.2]", 6, "sum to 0.9"),
        ('"lower"', '"least"', 6, "no kind of credal set"),
        ('"ranking": ["b", "a"]', '"ranking": ["b"]', 7, "must list each"),
    ],
)
def test_bad_json(load_text, old, new, line, cause):
    with pytest.raises(FormatError, match=cause) as caught:
        load_text("a.json", (SAMPLES / "gates.json").read_text().replace(old, new))
    assert caught.value.line == line


def test_wide_nodes(tmp_path):
    gate = wide(lambda names: Gate("Top", 150, names))
    noisy = wide(lambda names: NoisyOr("Top", dict.fromkeys(names, 0.1)))
    for net, name in ((gate, "a.json"), (noisy, "a.json"), (noisy, "a.xdsl")):
        again = saved(net, tmp_path / name)
        assert again == net and type(again["Top"]) is type(net["Top"])
        assert credal.load(tmp_path / name, tmp_path / name) == net
    credal.save(
        noisy.replace(NoisyOr("Top", dict.fromkeys(noisy["Top"].parents, 0.2))), tmp_path / "b.xdsl"
    )
    with pytest.raises(FormatError, match="entries, the limit"):
        credal.load(tmp_path / "a.xdsl", tmp_path / "b.xdsl")
    for extension in ("bif", "net", "xmlbif", "xdsl", "uai"):
        with pytest.raises(FormatError, match="the largest is 'Top'; save it as JSON"):
            credal.save(gate, tmp_path / f"a.{extension}")
    for convert in (credal.to_pgmpy, credal.to_pyagrum):
        with pytest.raises(credal.LimitExceeded, match="the largest is 'Top'"):
            convert(gate)


def test_xdsl_keeps_the_noisy_nodes_that_genie_has(tmp_path):
    again = saved(Network([*ROOTS, *PRECISE]), tmp_path / "a.xdsl")
    assert [type(node) for node in again][2:] == [Node, Node, NoisyOr, NoisyMax, Node, Node]
    assert type(credal.load(SAMPLES / "gates.xdsl")["C"]) is NoisyMax


@pytest.mark.parametrize("extension", ["bif", "net", "xml", "xdsl", "uai"])
def test_small_nodes_become_tables_unless_their_links_are_imprecise(tmp_path, extension):
    net, path = Network([*ROOTS, *PRECISE]), tmp_path / f"a.{extension}"
    again = saved(net, path)
    assert again == net or extension == "uai"
    assert all(np.array_equal(a.table, b.table) for a, b in zip(again, net, strict=True))
    for node in IMPRECISE:
        with pytest.raises(FormatError, match="imprecise links"):
            credal.save(Network([*ROOTS, node]), path)


def test_a_pair_of_noisy_nodes_bounds_each_entry(tmp_path):
    for name, link in (("low.xdsl", 0.2), ("high.xdsl", 0.6)):
        credal.save(Network([*ROOTS, NoisyOr("Or", {"A": link})]), tmp_path / name)
    net = credal.load(tmp_path / "low.xdsl", tmp_path / "high.xdsl")
    assert credal.query(net, "Or")["true"] == pytest.approx((0.02, 0.06))
