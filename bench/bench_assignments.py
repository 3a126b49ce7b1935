"""Most probable assignments: of all variables beside pyAgrum, and of some in credal networks."""

import numpy as np
import pyagrum as gum
import pytest
from bench_precise import NETWORKS, both
from networks import random_questions
from timing import timed

import credal


def their_mpe(net, evidence):
    """Its assignment, or None where it stops with an error."""
    inference = gum.LazyPropagation(net)
    inference.setNumberOfThreads(1)
    inference.setEvidence(evidence)
    try:
        return inference.mpe().todict(withLabels=True)
    except gum.FatalError:
        return None


@pytest.mark.parametrize("name", ["child", "pathfinder", *NETWORKS])
def test_every_variable(shared, report, name):
    (net, theirs), times, failed = both(shared, name), [], 0
    for observed in (2, 4, 8):
        _, evidence = next(random_questions(net, 1, observed, observed))
        ours, found = timed(
            credal.most_probable, net, None, evidence, time_limit=100, memory_limit=2**33
        )
        seconds, states = timed(their_mpe, theirs, evidence)
        assert found.exact
        if states:
            assert found.log_lower >= credal.probability(net, states).log_lower - 1e-9
        failed += not states
        times.append([ours, seconds])
    ours, seconds = np.median(times, 0)
    figures = f"{ours * 1e3:.3g} ms against {seconds * 1e3:.3g}: {seconds / ours:.1f} times as fast"
    report(f"{figures}; it fails {failed} of 3")


@pytest.mark.parametrize("criterion", ["maximin", "maximax"])
@pytest.mark.parametrize(
    "name", ["zwater", "mildew", "cpcs54", "hailfinder", "xandes", "pedigree1"]
)
def test_a_quarter_of_the_variables(shared, report, name, criterion):
    net, lines = credal.load(shared / "hard" / f"binary-{name}.json.gz"), []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        names, count = rng.permutation([node.name for node in net]).tolist(), len(net) // 4
        evidence = dict.fromkeys(names[count : count + seed], "1")
        seconds, found = timed(
            credal.most_probable, net, names[:count], evidence, criterion=criterion
        )
        ratio = np.exp(found.log_upper - found.log_lower)
        lines.append(
            f"proved in {seconds:.2f} s" if found.exact else f"within a factor of {ratio:.3g}"
        )
    report(f"{len(net)} variables: {'; '.join(lines)}")
