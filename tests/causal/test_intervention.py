"""Setting variables in a network."""

import json

import numpy as np
import pytest

import credal
from credal.cli import main

STATES = ("true", "false")


def test_setting_is_not_seeing():
    net = credal.example("asia")
    done = credal.intervene(net, {"lung": "yes"})
    assert done["lung"].parents == ()
    assert credal.query(done, "smoke")["yes"] == pytest.approx((0.5, 0.5))
    assert credal.query(net, "smoke", {"lung": "yes"})["yes"][0] > 0.9
    assert credal.query(done, "xray")["yes"] == pytest.approx((0.98, 0.98))
    assert credal.intervene(net, {}) == net


def test_every_kind_of_node_can_be_set():
    rate = credal.Shared("rate", credal.Intervals([0.1, 0], [0.3, 1]))
    experts = credal.Extensive([np.eye(2), [[0.6, 0.4], [0.4, 0.6]]])
    net = credal.Network(
        [
            *(credal.Node(name, STATES, rate) for name in "AB"),
            credal.Gate("G", "and", ["A", "B"]),
            credal.NoisyOr("N", {"G": 0.5}),
            credal.Node("E", STATES, experts, ["N"]),
        ]
    )
    for name, target, ends in [
        ("A", "G", (0.1, 0.3)),
        ("G", "N", (0.5, 0.5)),
        ("N", "E", (0.6, 1)),
        ("E", "G", (0.01, 0.09)),
    ]:
        done = credal.intervene(net, {name: True})
        assert credal.query(done, name)["true"] == pytest.approx((1, 1))
        assert credal.query(done, target)["true"] == pytest.approx(ends)


@pytest.mark.parametrize("do", [{"lungs": "yes"}, {"lung": "y"}, {"lung": ["yes"]}, "lung", None])
def test_a_bad_intervention_is_refused(do):
    with pytest.raises(credal.QueryError):
        credal.intervene(credal.example("asia"), do)


def test_a_set_variable_stays_set_on_the_command_line(capsys):
    def run(line):
        assert main([*line.split(), "--do", "lung=yes", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert run("query asia --contaminate 0.1 -t lung")["lower"] == [1, 0]
    assert run("robustness asia -t lung")["lower"] == pytest.approx(1, abs=1e-2)
    assert main(["query", "asia", "-t", "lung", "--do", "tub=yes", "--do", "tub=no"]) == 1
    assert "two states" in capsys.readouterr().err
