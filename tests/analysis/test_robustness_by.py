"""Robustness by contamination, ratio and distance, against closed forms."""

import math

import pytest
from checks import assert_member

import credal


def coin(chance):
    return credal.Network([credal.Node("A", ["rare", "usual"], [chance, 1 - chance])])


def assert_holds(found, size, tolerance=1e-4):
    assert found.status is credal.Status.CONVERGED
    assert found.lower <= size * (1 + 1e-12) and size * (1 - 1e-12) <= found.upper
    assert found.gap <= tolerance * found.upper


@pytest.mark.parametrize("chance", [0.499, 0.3, 1e-6, 1e-40])
def test_a_root_must_reach_a_half(chance):
    net = coin(chance)
    assert_holds(credal.robustness(net, "A"), (0.5 - chance) / (1 - chance))
    for by, size in (("ratio", 0.5 / chance), ("distance", 0.5 - chance)):
        found = credal.robustness(net, "A", by=by, tolerance=1e-7)
        assert_holds(found, size, 1e-7)
        assert (found.by, found.best, found.rival) == (by, "usual", "rare")
        assert repr(found).startswith(f"{by.capitalize()} that the best survives")
        assert_member(found.witness(), credal.perturb(net, **{by: found.upper}))
        assert found.witness()["A"].table[0] >= 0.5


def test_rare_alarms_move_by_the_square_of_the_ratio():
    alarm = credal.Node("B", ["on", "off"], [[1e-6, 1 - 1e-6], [9e-6, 1 - 9e-6]], ["A"])
    net = credal.Network([*coin(0.5), alarm])
    assert_holds(credal.robustness(net, "A", {"B": "on"}, by="ratio", nodes="B"), 3)
    assert_holds(credal.robustness(net, "A", {"B": "on"}, by="distance", nodes=iter("B")), 4e-6)


def test_options_have_a_ratio_too():
    utilities = {"run": [-1000, 0], "stop": [-1, -1]}
    assert_holds(credal.robustness(coin(1e-5), "A", by="ratio", utilities=utilities), 100)


@pytest.mark.parametrize("net", [coin(0), credal.Network([credal.Node("A", ["only"], [1])])])
def test_no_ratio_moves_a_zero(net):
    found = credal.robustness(net, "A", by="ratio")
    assert (found.lower, found.upper, found.rival) == (1e100, math.inf, None)
    assert found.status is credal.Status.CONVERGED and found.to_dict()["upper"] is None
    with pytest.raises(credal.LimitExceeded, match="no ratio"):
        found.witness()


@pytest.mark.parametrize(("by", "least"), [("contamination", 0), ("ratio", 1), ("distance", 0)])
def test_a_tie_survives_nothing(by, least):
    vague = {"A": credal.Likelihood({"rare": (1, 20), "usual": 1})}
    for net, evidence in ((coin(0.5), None), (coin(0.1), vague)):
        found = credal.robustness(net, "A", evidence, by=by)
        assert found.lower == found.upper == least


@pytest.mark.parametrize("weight", [3, (2, 3)])
@pytest.mark.parametrize(
    ("by", "size"), [("contamination", 1 / 6), ("ratio", 2.5), ("distance", 0.15)]
)
def test_a_likelihood_is_not_widened(by, size, weight):
    evidence = {"A": credal.Likelihood({"rare": weight, "usual": 1})}
    found = credal.robustness(coin(0.1), "A", evidence, by=by)
    assert_holds(found, size)
    assert len(found.witness()) == 1
    with pytest.raises(credal.QueryError, match="no variable"):
        credal.robustness(coin(0.1), "A", evidence, by=by, nodes="likelihood of A")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"by": "ration"}, "nearest is 'ratio'"),
        ({"by": ["ratio"]}, "no way to widen"),
        ({"by": "distance", "keep_zeros": True}, "for a contamination"),
    ],
)
def test_bad_arguments_are_refused(keywords, cause):
    with pytest.raises(credal.QueryError, match=cause):
        credal.robustness(coin(0.1), "A", **keywords)


@pytest.mark.parametrize(
    ("by", "scale", "top"), [("ratio", "log", 0.1), ("distance", "linear", 0.21)]
)
def test_the_picture_widens_alike(by, scale, top):
    pytest.importorskip("matplotlib")
    axes = credal.plot.against_epsilon(coin(0.01), "A", by=by).axes[0]
    assert (axes.get_xlabel(), axes.get_xscale()) == (by, scale)
    assert axes.lines[1].get_ydata()[-1] == pytest.approx(top)
