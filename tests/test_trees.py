import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import divergence

import credal
from credal import ProbabilityTree
from credal._budget import Budget
from credal._shaping import Shaper
from credal._trees import Forest, combine

pytestmark = pytest.mark.parametrize("kind", ["binary", "standard"])
SIZES = {"A": 2, "B": 3, "C": 5, "D": 1, "E": 4}


def random_tree(rng, kind, sizes=SIZES):
    names = [str(name) for name in rng.permutation(list(sizes))[: rng.integers(1, 5)]]
    shape = [sizes[name] for name in names]
    table = rng.choice([0, 0.25, 0.5, 2], shape) if rng.random() < 0.6 else rng.random(shape)
    tree = ProbabilityTree.from_array(table, names, kind)
    return (tree.reorder() if rng.random() < 0.5 else tree), table, names


@pytest.mark.parametrize("sizes", [SIZES, {"A": 33, "B": 130, "C": 2, "D": 3}])
def test_operations_agree_with_arrays(kind, sizes):
    rng = np.random.default_rng(0)
    axis = {name: index for index, name in enumerate(sizes)}
    for _ in range(150 if sizes is SIZES else 15):
        tree, table, names = random_tree(rng, kind, sizes)
        other, other_table, other_names = random_tree(rng, kind, sizes)
        assert_array_equal(tree.to_array(), table)
        assert_array_equal(tree.reorder().to_array(), table)
        assert_array_equal(tree.prune(0).to_array(), table)
        at = rng.integers(len(names))
        state = rng.integers(table.shape[at])
        assert_array_equal(tree.restrict({names[at]: state}).to_array(), table.take(state, at))
        assert_allclose(tree.sum_out(names[at]).to_array(), table.sum(at))
        product = tree * other
        expected = np.einsum(
            *(table, [axis[name] for name in names]),
            *(other_table, [axis[name] for name in other_names]),
            [axis[name] for name in product.variables],
        )
        assert_allclose(product.to_array(), expected)
        assert_allclose(product.sum_out(names[0]).reorder().to_array(), expected.sum(0))
        assert product.size == len(list(product.nodes()))


def test_gain_is_the_fall_in_divergence(kind):
    rng = np.random.default_rng(1)
    for _ in range(100):
        tree, table, names = random_tree(rng, kind)
        if not table.any():
            continue
        for at, name in enumerate(names):
            front, states = np.moveaxis(table, at, 0), range(table.shape[at])
            partitions = [[[state] for state in states]]
            if kind == "binary" and len(states) > 1:
                lefts = (c for n in states[1:] for c in itertools.combinations(states, n))
                partitions = [[list(c), [s for s in states if s not in c]] for c in lefts]
            gains = []
            for partition in partitions:
                split = np.empty_like(front)
                for part in partition:
                    split[part] = front[part].mean()
                gains.append(divergence(front, np.ones_like(front)) - divergence(front, split))
            assert tree.gain(name) == pytest.approx(max(gains), abs=1e-12)


def test_reorder_puts_the_greatest_gain_first(kind):
    rng = np.random.default_rng(2)
    for _ in range(30):
        tree = ProbabilityTree.from_array(rng.random((3, 4, 2)), "ABC", kind)
        assert next(tree.reorder().nodes()).label == max("ABC", key=tree.gain)


def slow_prune(tree, threshold):
    """Section 3.4, on the table: each loss is a difference of two divergences."""
    table, nodes, variables = tree.to_array(), list(tree.nodes()), tree.variables
    current = table.copy()

    def visit(at, region):
        below = itertools.takewhile(
            lambda i: nodes[i].depth > nodes[at].depth, range(at + 1, len(nodes))
        )
        children = [i for i in below if nodes[i].depth == nodes[at].depth + 1]
        if not all([visit(i, {**region, nodes[i].arc[0]: nodes[i].arc[1]}) for i in children]):  # noqa: C419
            return False
        cells = np.ix_(*(np.isin(variables[name], region[name]) for name in variables))
        merged = current.copy()
        merged[cells] = table[cells].mean()
        if divergence(table, merged) - divergence(table, current) > threshold:
            return False
        current[:] = merged
        return True

    visit(0, variables)
    return current


def test_prune_agrees_with_the_definition(kind):
    rng = np.random.default_rng(3)
    for _ in range(60):
        tree, table, _ = random_tree(rng, kind)
        threshold = 10 ** rng.uniform(-4, -1)
        if table.any():
            assert_allclose(tree.prune(threshold).to_array(), slow_prune(tree, threshold))


def test_zero_threshold_keeps_the_least_difference(kind):
    table = np.array([1, np.nextafter(1, 2)])
    assert_array_equal(ProbabilityTree.from_array(table, ["A"], kind).prune(0).to_array(), table)


def test_pruned_mean_of_section_3_4(kind):
    tree = ProbabilityTree.from_array([0.45, 0.45, 0.2], ["B"], kind).reorder()
    assert tree.leaves == (2 if kind == "binary" else 3)
    pruned = tree.prune(1)
    assert pruned.size == 1
    assert_allclose(pruned.to_array(), (0.45 + 0.45 + 0.2) / 3)


def test_table_1(kind):
    rows = {
        "y1": credal.Vertices([[0.2, 0.8], [0.3, 0.7]]),
        "y2": credal.Vertices([[0.4, 0.6], [0.6, 0.4]]),
    }
    tree = ProbabilityTree.from_node(credal.Node("X", ["x1", "x2"], rows, ["Y"]), kind)
    assert tree.leaves == 8
    assert_array_equal(
        tree.to_array(["X(Y=y1)", "X(Y=y2)", "Y", "X"]).reshape(4, 4),
        [[0.2, 0.8, 0.4, 0.6], [0.2, 0.8, 0.6, 0.4], [0.3, 0.7, 0.4, 0.6], [0.3, 0.7, 0.6, 0.4]],
    )
    assert_allclose(tree.restrict({"Y": "y2"}).bounds("X"), [[0.4, 0.4], [0.6, 0.6]])


def test_printing(kind):
    tree = ProbabilityTree.from_array([1, 1, 2], {"A": "xyz"}, kind)
    binary, standard = "A = x | y: 1\nA = z: 2", "A = x: 1\nA = y: 1\nA = z: 2"
    assert str(tree) == (binary if kind == "binary" else standard)


def test_misuse_is_refused(kind):
    tree = ProbabilityTree.from_array([1, 2], ["Alpha"], kind)
    with pytest.raises(credal.QueryError, match="nearest is 'Alpha'"):
        tree.sum_out("alfa")
    with pytest.raises(credal.ModelError, match="disagree"):
        tree * ProbabilityTree.from_array([1, 2, 3], ["Alpha"], kind)
    for bad in ([1, -1], [1, np.nan], [[1, 2]]):
        with pytest.raises(credal.ModelError):
            ProbabilityTree.from_array(bad, ["A"], kind)


def ints(*values):
    return np.array(values, np.int32)


def test_a_deep_tree_needs_no_call_stack_and_pools_are_returned(kind):
    depth, budget = 200_000, Budget()
    forest = Forest([2] * depth, kind == "binary", budget)
    before = budget.memory_used
    trees = [forest.from_table(np.array([0.0, 1.0]), ints(v)) for v in range(depth)]
    while len(trees) > 1:
        trees = [combine(trees[at : at + 2]) for at in range(0, len(trees), 2)]
    assert trees[0].leaves == depth + 1
    assert combine(trees, depth // 2).leaves == depth
    assert trees[0].restrict({depth - 1: 0}).size == 1
    assert Shaper(forest).prune(trees[0], 0.0).leaves == depth + 1
    del trees
    assert budget.memory_used == before
