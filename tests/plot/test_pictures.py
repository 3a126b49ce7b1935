import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot, rc_context

import credal

NAME, STATE = r'$\nope{$ <b> &amp; "é\N', "_$a^^$"
NET = credal.Network(
    [
        credal.Node(NAME, [STATE, "b"], credal.Intervals([0.1, 0.7], [0.3, 0.9])),
        credal.Node("B", ["u", "v"], [[0.9, 0.1], [0.2, 0.8]], [NAME]),
    ]
)
TREE = credal.ProbabilityTree.from_node(NET["B"])


def texts(svg):
    return " ".join(element.text or "" for element in ElementTree.fromstring(svg).iter())


@pytest.mark.parametrize(
    "draw",
    [
        lambda: credal.plot.intervals(credal.query(NET, NAME)),
        lambda: credal.plot.intervals(credal.query(NET, NAME, method=credal.TreeElimination())),
        lambda: credal.plot.network(NET, credal.marginals(NET, {"B": "u"})),
        lambda: credal.plot.tornado(credal.explain(NET, NAME)),
        lambda: credal.plot.against_epsilon(NET, NAME),
        lambda: credal.plot.tree(TREE),
    ],
)
def test_names_stay_text_in_a_picture(draw):
    with rc_context({"svg.fonttype": "none"}):
        draw().savefig(svg := io.StringIO(), format="svg")
    pyplot.close("all")
    assert STATE in texts(svg.getvalue())


def test_the_bars_are_the_bounds():
    bars = credal.plot.intervals(credal.query(NET, NAME)).axes[0].patches
    pyplot.close("all")
    assert [(bar.get_x(), bar.get_width()) for bar in bars] == [
        pytest.approx((start, 0.2)) for start in (0.1, 0.7, 0.1, 0.7)
    ]


@pytest.mark.parametrize(
    ("ask", "count"),
    [
        (lambda net: credal.marginals(net), 16),
        (lambda net: credal.probability(net, {"smoke": "yes"}), 1),
        (lambda net: credal.expectation(net, "smoke", [100, -300]), 1),
    ],
)
def test_other_results_have_their_bars_in_view(ask, count):
    result = ask(credal.contaminate(credal.example("asia"), 0.05))
    axes = credal.plot.intervals(result).axes[0]
    pyplot.close("all")
    parts = result.values() if count > 1 else [result]
    expected = [float(end) for part in parts for end in np.ravel([part.lower, part.upper], "F")]
    bars = axes.patches[:count]
    drawn = [end for bar in bars for end in (bar.get_x(), bar.get_x() + bar.get_width())]
    assert drawn == pytest.approx(expected, rel=1e-12, abs=0)
    assert axes.get_xlim()[0] < min(drawn)
    assert max(drawn) < axes.get_xlim()[1]


def test_a_result_without_intervals_is_refused():
    with pytest.raises(credal.QueryError, match="cannot draw a Network"):
        credal.plot.intervals(NET)


def test_dot():
    assert re.findall(r"n\d -> n\d", credal.to_dot(NET)) == ["n0 -> n1"]
    assert credal.to_dot(TREE).count("->") == TREE.size - 1


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_names_stay_text_in_graphviz():
    text = credal.to_dot(NET, credal.marginals(NET)).encode()
    shown = texts(subprocess.check_output(["dot", "-Tsvg"], input=text))
    assert NAME in shown and f"{STATE}: 0.1 to 0.3" in shown


def test_names_stay_text_in_html():
    for result in (credal.marginals(NET), credal.explain(NET, "B"), credal.query(NET, NAME)):
        assert NAME in texts(result._repr_html_())


WILD = "a\0\x07\x1b[2J\r\n\tb\x85\u2028\u202e\ud800\uffff"
UNRULY = credal.Network(
    [
        credal.Node(WILD, [WILD, "b"], credal.Intervals([0.1, 0.7], [0.3, 0.9])),
        credal.Node("B", [WILD, "v"], [[0.9, 0.1], [0.2, 0.8]], [WILD]),
    ]
)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(
    "draw",
    [
        lambda: credal.plot.intervals(credal.query(UNRULY, WILD)),
        lambda: credal.plot.network(UNRULY, credal.marginals(UNRULY, {"B": WILD})),
        lambda: credal.plot.tornado(credal.explain(UNRULY, WILD)),
        lambda: credal.plot.against_epsilon(UNRULY, WILD, epsilons=[0, 0.1]),
        lambda: credal.plot.tree(credal.ProbabilityTree.from_node(UNRULY["B"])),
    ],
)
def test_control_characters_are_escaped_in_a_picture(draw):
    with rc_context({"svg.fonttype": "none"}):
        draw().savefig(svg := io.BytesIO(), format="svg")
    pyplot.close("all")
    assert r"a\x00\x07" in texts(svg.getvalue())


def test_control_characters_are_escaped_in_dot():
    text = credal.to_dot(UNRULY, credal.marginals(UNRULY))
    assert text.replace("\n", "").isprintable() and text.count("\n") == 6
    assert r'n0 [label="a\\x00\\x07\\x1b[2J\n\\tb' in text


def test_control_characters_are_escaped_in_tables():
    seen, shown = {"B": WILD}, ascii(WILD)[1:-1]
    lines = str(credal.query(UNRULY, WILD)).splitlines()
    assert len(lines) == 5 and lines[2].split()[:2] == [shown, "0.1"]
    assert lines[1].index("lower") == lines[2].index("0.1") == lines[3].index("0.7")
    for result in (
        credal.marginals(UNRULY, seen),
        credal.explain(UNRULY, WILD, seen),
        credal.decide(UNRULY, WILD, {WILD: [1, 1], "stay": [0, 0]}, seen),
        credal.probability(UNRULY, seen),
    ):
        assert str(result).replace("\n", "").isprintable()
        assert shown in texts(result._repr_html_())


def test_against_epsilon_contaminates_zeros():
    net = credal.Network([credal.Node("A", ["x", "y"], [0, 1])])
    for keywords, upper in (({}, 0.25), ({"keep_zeros": True}, 0)):
        lines = credal.plot.against_epsilon(net, "A", epsilons=[0.25], **keywords).axes[0].lines
        assert lines[1].get_ydata() == pytest.approx([upper])
    pyplot.close("all")
