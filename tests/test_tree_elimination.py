import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference import naive_bayes, posteriors, random_evidence, random_network

import credal
from credal import TreeElimination
from credal._budget import Budget
from credal._readoff import posterior_bounds
from credal._trees import Forest

kinds = pytest.mark.parametrize("kind", ["binary", "standard", "table"])


@kinds
@pytest.mark.parametrize("threshold", [0, 1e-300])
def test_unpruned_elimination_agrees_with_enumeration(kind, threshold):
    rng, method, impossible = np.random.default_rng(0), TreeElimination(kind, threshold), 0
    for _ in range(250):
        net = random_network(rng, rng.integers(2, 7))
        target = "V1" if rng.random() < 0.8 else ["V1", "V0"]
        evidence = random_evidence(rng, net)
        truth = posteriors(net, target, evidence)
        if len(truth) == 0:
            impossible += 1
            with pytest.raises(credal.ImpossibleEvidence):
                credal.query(net, target, evidence, method=method)
            continue
        answer = credal.query(net, target, evidence, method=method)
        assert_allclose(
            [answer.lower, answer.upper],
            [truth.min(0), truth.max(0)],
            atol=1e-7 if threshold else 1e-12,
        )
    assert impossible > 5


@pytest.mark.parametrize("kind", ["binary", "standard"])
def test_pruning_trades_size_for_error_and_says_that_it_estimates(kind):
    net = credal.contaminate(credal.example("alarm"), 0.1, nodes=["LVEDVOLUME", "HYPOVOLEMIA"])
    exact, pruned = (credal.query(net, "CVP", method=TreeElimination(kind, t)) for t in (0, 1e-3))
    assert pruned.peak_nodes < exact.peak_nodes
    assert 0 < np.abs(pruned.lower - exact.lower).max() < 0.2
    assert not hasattr(pruned, "inner_lower")
    assert "no guarantee" in str(pruned)


@kinds
def test_evidence_below_the_smallest_double(kind):
    net, evidence = naive_bayes([0.25, 0.75], [[[1e-5, 1 - 1e-5]] * 2] * 80)
    assert_allclose(
        credal.query(net, "Fault", evidence, method=TreeElimination(kind)).lower, [0.25, 0.75]
    )


@kinds
def test_a_potential_out_of_range_is_refused_and_not_answered_wrongly(kind):
    one_way = [[1e-5, 1 - 1e-5], [0.5, 0.5]]
    net, evidence = naive_bayes([0.25, 0.75], [one_way] * 100 + [one_way[::-1]] * 100)
    with pytest.raises(credal.LimitExceeded, match="range"):
        credal.query(net, "Fault", evidence, method=TreeElimination(kind))


@kinds
@pytest.mark.parametrize(
    ("limit", "word"), [({"time_limit": 0}, "time"), ({"memory_limit": 10**6}, "memory")]
)
def test_limits(kind, limit, word):
    net = credal.contaminate(credal.example("alarm"), 0.05)
    with pytest.raises(credal.LimitExceeded, match=word):
        credal.query(net, "BP", method=TreeElimination(kind), **limit)


def test_ctrl_c_interrupts_a_kernel():
    row = credal.Vertices([[0.2, 0.8], [0.3, 0.7]])
    root = credal.Node("Root", range(60), np.arange(1, 61) / 1830)
    net = credal.Network([root, credal.Node("Leaf", [0, 1], [row] * 60, ["Root"])])
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            credal.query(net, "Leaf", method=TreeElimination(), time_limit=np.inf)
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("binary", [True, False])
def test_reading_off_a_sum_whose_terms_have_choices_of_their_own(binary):
    rng, sizes = np.random.default_rng(0), [3, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 2]
    summed, target, last = 0, 1, len(sizes) - 1
    for filled in [1, 1, 0.5] * 5:  # zeros let one term alone decide, which hides a wrong sum
        owners = [None, None, None, None, *rng.integers(3, size=7), 0]  # None: shared by all terms
        terms = []
        for state in range(3):
            shape = [n if o in (None, state) else 1 for n, o in zip(sizes, owners, strict=True)]
            term = rng.random(shape[1:last]) * (rng.random(shape[2:last]) < filled)
            terms.append(np.broadcast_to(term, sizes[1:last]))
        table, prior = np.array(terms), rng.random((3, 2))
        prior[1:] = prior[1:, :1]
        forest, order = Forest(sizes, binary, Budget()), rng.permutation(last).astype(np.int32)
        trees = [
            forest.from_table(table.transpose(order).ravel(), order),
            forest.from_table(prior.ravel(), np.array([summed, last], np.int32)),
        ]
        joint = np.tensordot(table, prior, (0, 0)).reshape(2, -1)
        truth = joint[:, joint.any(0)] / joint.sum(0)[joint.any(0)]
        assert_allclose(posterior_bounds(trees, target, summed)[:2], [truth.min(1), truth.max(1)])
