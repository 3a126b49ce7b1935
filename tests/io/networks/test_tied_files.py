"""Shared rows, extensive sets and time, in files."""

import json

import numpy as np
import pytest
from test_formats import SAMPLES

import credal
from credal import Extensive, Gate, Intervals, Network, Node, NoisyOr, Shared, Vertices
from credal.cli import main

TF = ["true", "false"]
TIES = credal.load(SAMPLES / "ties.json")


def users(net):
    return {name: [net.nodes[at].name for at, _ in own] for name, own in net.shared.items()}


def reloaded(net, path):
    credal.save(net, path)
    return credal.load(path)


def test_a_dynamic_file_has_one_table_for_all_time():
    net = credal.load(SAMPLES / "seasons.xdsl")
    assert net["Pest[2]"].parents == ("Soil", "Pest[1]")
    clay, sand = 0.4 * 0.8 + 0.6 * 0.3, 0.2 * 0.5 + 0.8 * 0.1
    assert credal.query(net, "Pest[1]").lower[0] == pytest.approx(0.25 * clay + 0.75 * sand)
    assert users(net)["Crop[t](Pest=yes)"] == ["Crop[0]", "Crop[1]", "Crop[2]"]
    assert users(net)["Pest[t](Soil=sand, Pest[t-1]=no)"] == ["Pest[1]", "Pest[2]"]
    assert len(net.shared) == 6


def test_several_tables_in_a_block_are_an_extensive_set():
    net = credal.load(SAMPLES / "experts.bif")
    tables = [[[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], [[0.5, 0.4, 0.1], [0.2, 0.2, 0.6]]]
    assert net["Test"] == Node("Test", ["high", "mid", "low"], Extensive(tables), ["Fault"])
    assert net["Fault"].rows[0] == Vertices([[0.1, 0.9], [0.2, 0.8]])


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "cause"),
    [
        ("seasons.xdsl", 'order="1"', 'order="2"', 11, "only order 1"),
        ("seasons.xdsl", '"Soil">', '"Soil" dynamic="anchor">', 4, "kind 'anchor'"),
        ("seasons.xdsl", '"Crop" dynamic="plate"', '"Crop"', 7, "a parent in the plate"),
        ("seasons.xdsl", '"1"><parents>Pest', '"1"><parents>Soil', 11, "no node of the plate"),
        ("seasons.xdsl", '"3"', '"0"', 10, "numslices"),
        ("seasons.xdsl", '"3"', '"999999999"', 10, "the limit"),
        ("seasons.xdsl", "0.5 0.5", "0.5 0.9", 12, "Soil=sand, Pest=yes"),
        ("experts.bif", "0.5 0.2 0.4", "0.9 0.2 0.4", 7, "Fault=yes"),
        ("experts.bif", "table 0.2 0.8 ;", "table 0.2 0.8; default 1 0;", 4, "single rows"),
        ("ties.json", '{"shared": "pump"}', '{"shared": "pomp"}', 4, "needs a 'set'"),
        ("ties.json", '{"shared": "pump"}', '{"shared": 1}', 4, "needs a name"),
        ("ties.json", '"pump"}', '"pump", "set": [1, 0]}', 4, "another in 'B'"),
        ("ties.json", '"sensor"}', '"censor"}', 9, "needs 'tables'"),
        ("ties.json", '["B"]', '["A", "B"]', 9, "do not fit"),
        ("ties.json", ", [0, 0, 1]", "", 7, "list of 2 rows"),
        ("ties.json", "[0, 0, 1]", '{"shared": "pump"}', 7, "table 2"),
    ],
)
def test_a_fault_in_a_tied_file_has_its_line(tmp_path, name, old, new, line, cause):
    (tmp_path / name).write_text((SAMPLES / name).read_text().replace(old, new))
    with pytest.raises(credal.FormatError, match=cause) as caught:
        credal.load(tmp_path / name)
    assert caught.value.line == line


def test_json_holds_every_tie_and_each_set_once(tmp_path):
    assert users(TIES) == {"pump": ["A", "B"], "link": ["Dry", "Dry"], "sensor": ["S", "T"]}
    wide, path = credal.perturb(TIES, ratio=1.5), tmp_path / "a.json"
    for net in (TIES, wide, credal.contaminate(TIES, 0.1), credal.contaminate(wide, 0.1)):
        assert reloaded(net, path) == net
        text = path.read_text()
        assert (text.count('"set"'), text.count('"tables"')) == (2, 1)
    experts = credal.load(SAMPLES / "experts.bif")
    assert reloaded(experts, path) == experts
    assert json.loads(path.read_text())["version"] == 2


def test_json_keeps_two_spellings_of_one_shared_set(tmp_path):
    sets = Vertices([[0.25, 0.75], [0.5, 0.5]]), Intervals([0.25, 0.5], [0.5, 0.75])
    net = Network(Node(f"X{at}", TF, Shared("p", sets[at % 2])) for at in range(3))
    assert reloaded(net, tmp_path / "a.json") == net


@pytest.mark.parametrize("suffix", ["bif", "xml", "xdsl", "net", "uai", "opsa"])
def test_other_formats_refuse_what_they_cannot_hold(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    with pytest.raises(credal.FormatError, match=r"extensive set.*a witness, or JSON"):
        credal.save(Network([Node("A", TF, Extensive([[0.5, 0.5]]))]), path)
    tied = Network(Node(name, TF, Shared("p", [0.5, 0.5])) for name in "AB")
    if suffix == "opsa":
        assert reloaded(tied, path) == tied
    else:
        with pytest.raises(credal.FormatError, match=r"shared row 'p'.*a witness, or JSON"):
            credal.save(tied, path)


def test_a_pair_keeps_the_ties_of_both_files(tmp_path):
    def saved(p, names):
        nodes = [Node(n, TF, Shared(own, [p, 1 - p])) for n, own in zip("ABC", names, strict=True)]
        noisy = NoisyOr("D", {"A": Shared(names[0], [p, 1 - p])})
        credal.save(Network([*nodes, noisy]), path := tmp_path / f"{p}.json")
        return path

    net = credal.load(saved(0.25, "ppp"), saved(0.5, "qqr"))
    assert list(users(net).values()) == [["A", "B", "D"], ["C"]]
    assert net["D"].links == {"A": (0.25, 0.5)}
    assert net["B"].rows[0] == Shared("p", Intervals([0.25, 0], [0.5, 1]))


def parameter(name):
    return f'<parameter name="{name}"/>'


def law(rate, time="<system-mission-time/>"):
    return f"<exponential>{rate}{time}</exponential>"


RATE = '<float value="1e-5"/>'
DRAW = f"<uniform-deviate>{parameter('p')}{parameter('q')}</uniform-deviate>"
PARAMETERS = {
    "p": RATE,
    "q": RATE,
    "alias": parameter("p"),
    "law": law(parameter("p")),
    "hours": '<float value="24"/>',
    "mission": "<system-mission-time/>",
    "draw": DRAW,
}


@pytest.mark.parametrize(
    ("one", "other", "name"),
    [
        (parameter("p"), parameter("p"), "p"),
        (parameter("alias"), parameter("p"), "p"),
        (parameter("draw"), parameter("draw"), "draw"),
        (law(parameter("p")), law(parameter("alias")), "exponential(p, mission time)"),
        (parameter("law"), law(parameter("p")), "law"),
        (RATE, RATE, None),
        (parameter("p"), parameter("q"), None),
        (law(parameter("p")), law(parameter("q")), None),
        (law(parameter("p")), law(parameter("p"), parameter("hours")), None),
        (law(RATE), law(RATE), None),
        (*[law(RATE, parameter("hours"))] * 2, None),
        (*[f"<mul>{RATE}{parameter('mission')}</mul>"] * 2, None),
        (DRAW, DRAW, None),
    ],
)
def test_only_parameters_tie_events(tmp_path, one, other, name):
    parts = [("basic-event", "A", one), ("basic-event", "B", other)]
    parts += [("parameter", *own) for own in PARAMETERS.items()]
    text = "".join(f'<define-{kind} name="{n}">{body}</define-{kind}>' for kind, n, body in parts)
    (path := tmp_path / "a.opsa").write_text(f"<opsa-mef>{text}</opsa-mef>")
    assert users(net := credal.load(path)) == ({name: ["A", "B"]} if name else {})
    assert reloaded(net, path) == net


def test_the_failures_of_one_group_and_order_are_tied():
    net = credal.perturb(credal.load(SAMPLES / "plant.opsa"), ratio=3)
    assert users(net) == {"Pumps[1 of 2]": ["Pumps[A]", "Pumps[B]"]}


def test_open_psa_keeps_any_shared_name_and_a_single_use(tmp_path):
    names = {"A": "a pump", "B": "a pump", "C": "a_pump", "D": "A"}
    events = [Node(n, TF, Shared(own, [1 - 1e-12, 1e-12])) for n, own in names.items()]
    net = Network([*events, Gate("Top", "or", list(names))])
    assert reloaded(net, tmp_path / "a.xml") == net


def test_other_libraries_take_the_tables_of_precise_ties():
    pytest.importorskip("pyagrum")
    net = credal.load(SAMPLES / "seasons.xdsl")
    back = credal.from_pyagrum(credal.to_pyagrum(net))
    assert all(np.array_equal(node.table, back[node.name].table) for node in net)


def test_info_lists_shared_names_and_extensive_sets(capsys):
    main(["info", str(SAMPLES / "ties.json")])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["pump", "2", "A,", "B"] in lines and ["S", "2"] in lines
    main(["info", str(SAMPLES / "ties.json"), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["shared"]["link"] == [{"node": "Dry", "row": 0}, {"node": "Dry", "row": 1}]
    assert found["nodes"][3]["tables"] == 2


@pytest.mark.parametrize(("name", "cause"), [("A", "shared row 'pump'"), ("S", "extensive set")])
def test_a_tree_does_not_untie(name, cause):
    with pytest.raises(credal.ModelError, match=cause):
        credal.ProbabilityTree.from_node(TIES[name])
