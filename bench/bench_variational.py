"""Belief propagation beside pyAgrum's, with one thread each, and the errors of both estimates."""

import numpy as np
import pyagrum as gum
import pytest
from networks import random_questions
from timing import timed

import credal

gum.setNumberOfThreads(1)

NETWORKS = ["asia", "cancer", "earthquake", "survey", "sachs", "child", "alarm", "insurance"]
NETWORKS += ["hailfinder", "hepar2", "win95pts", "andes", "water", "pigs", "pathfinder", "link"]
NETWORKS += ["munin1", "munin", "mildew", "barley", "diabetes"]
ITERATIONS = 5


def ours(net, evidence):
    found = credal.marginals(net, evidence, method=credal.BeliefPropagation(ITERATIONS, 0))
    return found.iterations, [own.lower for own in found.values()]


def theirs(net, evidence, iterations):
    inference = gum.LoopyBeliefPropagation(net)
    inference.setEpsilon(0)
    inference.setMinEpsilonRate(0)
    inference.setMaxTime(1e6)
    inference.setMaxIter(iterations)
    inference.setEvidence(evidence)
    inference.makeInference()
    return inference.nbrIterations(), [inference.posterior(node) for node in net.nodes()]


@pytest.mark.parametrize("name", NETWORKS)
def test_speed(shared, report, name):
    """Both stop after the same number of iterations, since they measure change differently.

    Every leaf is observed, so that no part of the network can be left out.
    """
    net = credal.load(shared / "networks" / f"{name}.bif.gz")
    other, ((_, evidence),) = credal.to_pyagrum(net), random_questions(net, 1, len(net))
    times = []
    for _ in range(3):
        seconds, (iterations, _) = timed(ours, net, evidence)
        rival, (made, _) = timed(theirs, other, evidence, iterations)
        assert made <= iterations
        times.append((seconds, rival))
    seconds, rival = np.min(times, 0) * 1e3
    report(f"{seconds:.3g} ms against {rival:.3g}: {rival / seconds:.1f} times as fast")
    assert rival > 2 * seconds


@pytest.mark.parametrize("name", ["alarm", "insurance", "hepar2", "win95pts", "andes", "pigs"])
def test_errors(shared, report, name):
    net = credal.load(shared / "networks" / f"{name}.bif.gz")
    for method in (credal.BeliefPropagation(), credal.MeanField()):
        errors, converged = [], 0
        for _, evidence in random_questions(net, 10, 8):
            found, exact = (
                credal.marginals(net, evidence, method=method),
                credal.marginals(net, evidence),
            )
            errors += [abs(found[own].lower - exact[own].lower).max() for own in exact]
            converged += found.converged
        report(f"{method._name}: mean error {np.mean(errors):.2g}; {converged} of 10 converged")
