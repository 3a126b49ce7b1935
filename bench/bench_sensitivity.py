"""What the derivatives by every entry cost, in queries that find no table in the cache."""

import json

import numpy as np
import pytest
from timing import timed

import credal

REPEATS = 3


def seconds(net, warm_up, call, *arguments):
    """The least of some runs, each on a new copy of the network."""
    times = []
    for _ in range(REPEATS):
        copy = credal.Network(net)
        if warm_up:  # it packs the tables, and leaves nothing in the cache
            credal.sensitivity(copy, *warm_up, time_limit=100)
        elapsed, result = timed(call, copy, *arguments, time_limit=100)
        times.append(elapsed)
    return min(times), result


@pytest.mark.parametrize("is_packed", [False, True], ids=["first call", "packed"])
def test_against_a_query(shared, report, is_packed):
    lines = (shared / "suites" / "precise.jsonl").read_text().splitlines()
    nets, ratios = {}, {}
    for case in map(json.loads, lines):
        if (path := case["network"]) not in nets:
            nets[path] = credal.load(shared / path)
        net, target, evidence = nets[path], case["target"], case["evidence"]
        state = net[target].states[0]
        warm_up = is_packed and (target, state, evidence)
        query, bounds = seconds(net, warm_up, credal.query, target, evidence)
        ours, found = seconds(net, warm_up, credal.sensitivity, target, state, evidence)
        assert found.posterior == pytest.approx(bounds[state][0], rel=1e-9, abs=0)
        ratios[case["id"]] = ours / query
    over = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items() if ratio > 3)
    median, worst = np.quantile(list(ratios.values()), [0.5, 1])
    report(f"median {median:.2f}, worst {worst:.1f}; over three: {over or 'none'}")
