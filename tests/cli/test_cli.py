import csv
import json

import pytest
from test_orders import BY_HAND

import credal
from credal.cli import main


@pytest.fixture
def run(capsys):
    def call(line, *more):
        status = main([*line.split(), *map(str, more)])
        return (status, *capsys.readouterr())

    return call


def test_query_prints_json(run):
    status, out, _ = run("query burglary -t Burglary -e JohnCalls=T -e MaryCalls=T --json")
    result = json.loads(out)
    assert status == 0 and result["states"] == ["T", "F"]
    assert result["lower"] == result["upper"] == pytest.approx([0.284172, 0.715828], abs=1e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("query alarm -t lvfailure", "nearest is 'LVFAILURE'"),
        ("query alarm -t BP -e HR=high", "nearest is 'HIGH'"),
        ("query alarm -t BP -e HR", "NAME=VALUE"),
        ("query alarm -t BP -e HR=LOW -e HR=HIGH", "twice"),
        ("query asia -t lung --keep-zeros", "needs --contaminate"),
        ("query asia -t lung --order standard", "for a file"),
        ("query asia -t lung --likelihood xray yes=1", "lacks a weight for 'no'"),
        ("query asia -t lung --likelihood xray yes=1.. no=1", "LOW..HIGH"),
        ("query asia -t lung --likelihood xray yes=0...5 no=1", "LOW..HIGH"),
        ("query asia -t lung -e xray=yes --likelihood xray yes=1 no=2", "twice"),
        ("robustness asia -t lung --by ratio --keep-zeros", "for a contamination"),
        ("query absent.bif -t BP", "absent.bif"),
        ("query asia -t smoke -e either=no -e tub=yes", "probability zero"),
    ],
)
def test_an_error_is_one_line(run, line, cause):
    status, out, error = run(line)
    assert status == 1 and not out and cause in error and error.count("\n") == 1


def test_likelihoods_are_evidence(run):
    weights = "--likelihood xray yes=6e-1..0.8 no=.2 --likelihood smoke yes=2 no=1"
    evidence = {
        "dysp": "yes",
        "xray": credal.Likelihood({"yes": (0.6, 0.8), "no": 0.2}),
        "smoke": credal.Likelihood({"yes": 2, "no": 1}),
    }
    expected = credal.query(credal.example("asia"), "lung", evidence)
    assert run(f"query asia -t lung -e dysp=yes {weights}")[1] == f"{expected}\n"


@pytest.mark.parametrize(("by", "size"), [("ratio", 50), ("distance", 0.49)])
def test_robustness_widens_as_it_is_told(run, tmp_path, by, size):
    pytest.importorskip("matplotlib")
    _, out, _ = run(f"robustness asia -t asia --by {by} --json --plot", tmp_path / "by.svg")
    assert json.loads(out)["upper"] == pytest.approx(size, rel=2e-4)
    assert by in (tmp_path / "by.svg").read_text()


def test_query_is_guaranteed_by_default(run):
    line = "query alarm --contaminate 0.05 -t LVFAILURE -e HISTORY=TRUE -e BP=LOW"
    assert run(line)[1].endswith("Exact.\n")
    assert json.loads(run(line, "--json")[1])["status"] == "converged"
    assert "no guarantee" in run("query asia -t lung --method binary")[1]


def test_probability_and_expectation(run):
    chance = json.loads(
        run("probability burglary --event Burglary=T --event Earthquake=T --json")[1]
    )
    assert chance["lower"] == pytest.approx(2e-6)
    mean = json.loads(run("expectation burglary -t Burglary --value T=-500 --value F=0 --json")[1])
    assert mean["upper"] == pytest.approx(-0.5)


def test_ctrl_c_prints_the_bracket(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("credal.solver.strategy.driver.absorb", interrupt)
    status, out, _ = run("query insurance --contaminate 0.1 -t Age -e PropCost=Million")
    assert status == 130 and "inner_lower" in out and out.endswith("was interrupted.\n")


def test_sample_then_learn(run, tmp_path):
    data, net = tmp_path / "cases.csv.gz", tmp_path / "net.json"
    assert run("sample asia -n 2000 --seed 1 -o", data)[0] == 0
    assert "credal network of 8" in run("learn --structure asia --fixed either -o", net, data)[1]
    smoke = json.loads(run("marginals --json", net)[1])["smoke"]
    assert smoke["lower"][0] < smoke["upper"][0] == pytest.approx(0.5, abs=0.04)
    arcs = "--arc tub dysp --arc either dysp"
    status, _, error = run(f"learn --maximum-likelihood {arcs} -o", net, data)
    assert status == 0 and "dysp (tub=yes, either=no)" in error
    assert "effective samples" in run("query asia -t lung --method weighting --seed 1")[1]


def test_convert_and_info(run, tmp_path):
    assert run("convert asia", tmp_path / "a.xdsl")[0] == 0
    assert "8 variables and 8 arcs" in run("info", tmp_path / "a.xdsl")[1]
    assert (
        json.loads(run("info asia --contaminate 0.1 --json")[1])["nodes"][1]["imprecise_rows"] == 2
    )
    status, _, error = run("convert asia --contaminate 0.1", tmp_path / "a.xdsl")
    assert status == 1 and "imprecise" in error
    (tmp_path / "e.evid").write_text("1 2 0")
    assert "smoke=yes" in run("query asia -t lung --evidence-file", tmp_path / "e.evid")[1]


def test_zeros_are_contaminated_unless_they_are_kept(run, tmp_path):
    credal.save(credal.example("asia"), tables := tmp_path / "asia.bif")
    line = "query --contaminate 0.1 --nodes either -t either -e tub=no -e lung=no --json"
    assert json.loads(run(line, tables)[1])["upper"][0] == pytest.approx(0.1)
    assert json.loads(run(line, tables, "--keep-zeros")[1])["upper"][0] == 0
    assert json.loads(run(line, "asia")[1])["upper"][0] == 0  # there it is a gate
    credal.save(credal.Network([credal.Node("A", ["x", "y"], [0, 1])]), path := tmp_path / "a.json")
    for flags, radius in (([], 0.5), (["--keep-zeros"], 1)):
        found = json.loads(run("robustness -t A --json", path, *flags)[1])
        assert found["lower"] == pytest.approx(radius, abs=1e-3)


def test_order_and_encoding(run, tmp_path):
    (uai := tmp_path / "a.uai").write_text(BY_HAND)
    line = "query -t 2 -e 0=1 -e 1=0 --json"
    assert "--order" in run(line, uai)[2]
    assert json.loads(run(line, uai, "--order", "standard")[1])["lower"][0] == pytest.approx(0.4)
    nodes = [
        credal.Node("Я", ["a", "b"], [0.5, 0.5]),
        credal.Node("B", ["u", "v"], [[1, 0], [0, 1]], ["Я"]),
    ]
    credal.save(credal.Network(nodes), net := tmp_path / "a.bif")
    net.write_bytes(net.read_text("utf-8").encode("cp1251"))
    assert "Я" in run("info --encoding cp1251", net)[1]
    (cases := tmp_path / "cases.csv").write_bytes("Я\nb\n".encode("koi8-r"))
    out = run("batch -t B --network-encoding cp1251 --encoding koi8-r", net, cases)[1]
    assert float(next(csv.DictReader(out.splitlines()))["lower v"]) == 1


def test_info_escapes_control_characters(run, tmp_path):
    net = credal.Network([credal.Node("A\nB", ["\x1b[2J", "y"], [0.5, 0.5])], "One\x07\nTwo")
    credal.save(net, tmp_path / "a.json")
    lines = run("info", tmp_path / "a.json")[1].splitlines()
    assert lines[1:3] == [r"One\x07", "Two"]
    assert lines[4].split() == [r"A\nB", "0", "of", "1", r"\x1b[2J,", "y"]


def test_a_failed_allocation_is_one_line_and_leaves_the_old_file(run, tmp_path, monkeypatch):
    def starve(_):
        raise MemoryError

    (path := tmp_path / "a.bif").write_text("old")
    monkeypatch.setattr("os.fsync", starve)
    assert run("convert asia", path) == (1, "", "credal: the machine has no more memory to give\n")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_bad_case_in_a_batch_loses_no_other(run, tmp_path):
    rows = ["id;either;tub", "=1;yes;", "2;no;yes", "3;maybe;no", "4;no", "5;YES|no;no"]
    (cases := tmp_path / "cases.csv").write_text("\n".join(rows))
    line = "batch asia --contaminate 0.05 --keep-zeros -t lung"
    assert "--ignore 'id'" in run(line, cases)[2]
    status, out, error = run(line, cases, "--ignore", "id")
    found = list(csv.DictReader(out.splitlines()))
    assert status == 1 and "3 of 5" in error and [row["id"] for row in found] == ["'=1", *"2345"]
    assert [row["exact"] for row in found] == ["True", "", "", "", "True"]
    for row, cause in zip(found[1:], ("probability zero", "line 4", "line 5"), strict=False):
        assert cause in row["error"]
    assert run(line, cases, "--ignore", "id", "-j", 2)[1] == out
