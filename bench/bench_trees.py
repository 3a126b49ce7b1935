"""Time per leaf of each tree operation."""

import numpy as np
import pytest

from credal import ProbabilityTree

OPERATIONS = {
    "combine": lambda tree, other: tree * other,
    "marginalize": lambda tree, _: tree.sum_out("B"),
    "gain": lambda tree, _: tree.gain("B"),
    "reorder": lambda tree, _: tree.reorder(),
    "prune": lambda tree, _: tree.prune(0.05 / tree.leaves),
}


@pytest.mark.parametrize("axes", [4, 5, 6])
@pytest.mark.parametrize("kind", ["binary", "standard"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_tree_operation(benchmark, report, operation, kind, axes):
    rng, names = np.random.default_rng(0), "ABCDEF"[:axes]
    tree, other = (ProbabilityTree.from_array(rng.random([10] * axes), names, kind) for _ in "12")
    benchmark.pedantic(OPERATIONS[operation], (tree, other), rounds=5)
    report(f"{benchmark.stats['min'] / tree.leaves * 1e9:.0f} ns a leaf")
