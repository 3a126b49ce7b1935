"""What every guaranteed answer must satisfy, judged by enumeration."""

import numpy as np
from reference import posteriors
from scipy.optimize import nnls

import credal

SLACK = 1e-11


def assert_member(witness, net):
    assert witness.is_precise and [node.name for node in witness] == [node.name for node in net]
    for node in net:
        table = witness[node.name].table.reshape(-1, len(node.states))
        assert np.abs(table.sum(1) - 1).max() < SLACK
        assert (table >= node.rows.lower * (1 - 1e-9) - 1e-15).all()
        assert (table <= node.rows.upper * (1 + 1e-9)).all()
        for row, shaped in node.rows.shaped.items():
            if isinstance(shaped, credal.Constraints):
                assert (shaped.a @ table[row] <= shaped.b + 1e-9).all()
            else:
                assert nnls(shaped.vertices.T, table[row])[1] < 1e-10


def assert_brackets(result, lower, upper, slack=SLACK):
    assert np.all(result.lower <= lower + slack * np.abs(lower))
    assert np.all(result.upper >= upper - slack * np.abs(upper))
    if not np.isnan(result.inner_lower).any():
        assert np.all(result.inner_lower >= lower - slack * np.abs(lower))
        assert np.all(result.inner_upper <= upper + slack * np.abs(upper))


def assert_witnesses(bounds, net, target, evidence, states=None):
    for index, state in enumerate(bounds):
        if states is None or index in states:
            for side, inner in (("lower", bounds.inner_lower), ("upper", bounds.inner_upper)):
                witness = bounds.witness(state, side)
                assert_member(witness, net)
                (attained,) = posteriors(witness, target, evidence)
                np.testing.assert_allclose(attained.flat[index], inner.flat[index], rtol=1e-9)


def check_query(net, target, evidence, slack=SLACK, **limits):
    """The answer, after checking it; None if the evidence is rightly found impossible."""
    truth = posteriors(net, target, evidence)
    try:
        bounds = credal.query(net, target, evidence, **limits)
    except credal.ImpossibleEvidence:
        assert not len(truth)
        return None
    if not len(truth):  # only a limit can hide that
        assert np.isnan(bounds.inner_lower).all()
        return None
    assert_brackets(bounds, truth.min(0), truth.max(0), slack)
    if not np.isnan(bounds.inner_lower).any():
        assert_witnesses(bounds, net, target, evidence, [len(truth) % len(bounds)])
    return bounds
