import numpy as np
import pytest

import credal
from credal import Extensive, Gate, Intervals, Network, Node, NoisyOr, Shared, unroll

TF = ["true", "false"]
STAY = [[0.7, 0.3], [0.2, 0.8]]
FIRST = Network([Node("Site", TF, [0.5, 0.5]), Node("X", TF, [1, 0])])
CHAIN = [Node("X", TF, STAY, ["X[t-1]"])]


@pytest.mark.parametrize("shared", [True, False])
def test_a_chain_follows_the_powers_of_its_matrix(shared):
    rows = {"false": STAY[1], "true": STAY[0]}
    net = unroll(FIRST, [Node("X", TF, rows, ["X[t-1]"])], 6, shared=shared)
    assert [node.name for node in net] == ["Site", *(f"X[{time}]" for time in range(6))]
    assert credal.query(net, "X[5]").lower == pytest.approx(np.linalg.matrix_power(STAY, 5)[0])
    assert net["X[1]"].rows is net["X[5]"].rows
    assert len(net.shared) == 2 * shared


def test_every_kind_of_node_repeats_and_stays_tied_when_widened():
    step = [
        NoisyOr("X", {"X[t-1]": (0.8, 0.9), "Site": 0.1}),
        Node("Test", TF, Extensive([STAY, np.eye(2)]), ["X[t]"]),
        Gate("Both", "and", {"X": "true", "X[t-1]": "false"}),
        Node("Law", TF, [1, 0]),
    ]
    net = unroll(FIRST, step, 4, shared=True)
    names = ["X[t](X[t-1]=true)", "X[t](Site=true)", "X[t](leak)", "Test[t]", "Law[t]"]
    assert {name: len(own) for name, own in net.shared.items()} == dict.fromkeys(names, 3)
    assert net["Both[3]"].inputs == {"X[3]": ("true",), "X[2]": ("false",)}
    assert net["X[2]"].links == {"X[1]": (0.8, 0.9), "Site": 0.1}
    assert "Test[0]" not in net
    assert credal.contaminate(net, 0.1).shared == net.shared


@pytest.mark.parametrize("shared", [True, False])
def test_a_shared_row_keeps_its_name_and_no_other_takes_it(shared):
    row = Shared("Y[t]", Intervals([0.1, 0], [0.2, 1]))
    step = [Node("Y", TF, [0.5, 0.5]), Node("X", TF, row)]
    net = unroll(Network([Node("X", TF, row)]), step, 3, shared=shared)
    assert [net.nodes[at].name for at, _ in net.shared["Y[t]"]] == ["X[0]", "X[1]", "X[2]"]
    assert len(net.shared) == 1 + shared


def test_one_slice_is_the_first():
    assert [node.name for node in unroll(FIRST, CHAIN, 1, shared=True)] == ["Site", "X[0]"]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ([Node("X", TF, STAY, ["X[t-2]"])], "does not exist at time 1"),
        ([Node("X", TF, STAY, ["X[t+1]"])], "same slice, or the one before"),
        ([Node("X", TF, STAY, ["Site[t-1]"])], "has no time"),
        ([Node("X", TF, STAY, ["Z[t-1]"])], "unknown parent"),
        ([Node("Y", TF, STAY, ["Y[t-1]"])], "in the first slice"),
        ([Node("X", TF, STAY, ["X"])], "cycle"),
        ([Node("X", TF[::-1], [1, 0])], "its states are"),
        ([Node("X[t]", TF, [1, 0])], "call it 'X'"),
        ([*CHAIN, Gate("G", "or", ["X", "X[t]"])], "one parent twice"),
        (CHAIN * 2, "twice in the step"),
        (CHAIN[0], "list of nodes"),
        (["X"], "Node objects"),
        ([], "no nodes"),
    ],
)
def test_a_faulty_step_is_refused(step, cause):
    with pytest.raises(credal.ModelError, match=cause):
        unroll(FIRST, step, 1, shared=True)


def test_faulty_arguments_are_refused():
    for slices in (0, 2.0, True):
        with pytest.raises(credal.ModelError, match="whole number"):
            unroll(FIRST, CHAIN, slices, shared=True)
    with pytest.raises(credal.ModelError, match="True or False"):
        unroll(FIRST, CHAIN, 2, shared="no")
    with pytest.raises(credal.ModelError, match="must be a Network"):
        unroll(list(FIRST), CHAIN, 2, shared=True)
    with pytest.raises(credal.LimitExceeded, match="variables"):
        unroll(FIRST, CHAIN, 10**30, shared=True)
    with pytest.raises(credal.LimitExceeded, match="entries"):
        unroll(FIRST, [Node("Y", range(100), [0.01] * 100)], 10**6, shared=True)
