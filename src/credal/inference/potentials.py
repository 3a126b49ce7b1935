"""The two ways to hold the potentials of tree elimination: as trees, and as plain tables."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from credal._budget import Budget, OutOfMemory, left_range, watch_range
from credal._readoff import posterior_bounds
from credal._shaping import Shaper
from credal._trees import Forest, Tree, combine
from credal.arrays import Floats
from credal.errors import LimitExceeded
from credal.trees import rows_tree

_Potential = TypeVar("_Potential")
Ends = tuple[Floats, Floats]
NONE = -1  # in place of a variable to sum over
TREES_WALKED_TOGETHER = 4
CELLS_AT_ONCE = 2**18  # of a table, between two looks at the clock


class Source(NamedTuple):
    """A node's rows over `axes`: its open parents, then itself."""

    axes: list[int]
    vertices: list[Floats]
    observed: int | None = None

    @property
    def scope(self) -> set[int]:
        """The variables that are left once the observation is entered."""
        return set(self.axes if self.observed is None else self.axes[:-1])


class Potentials(Protocol[_Potential]):
    """The operations of variable elimination. Each may rescale its result."""

    peak_nodes: int

    def build(self, source: Source) -> _Potential: ...
    def is_zero(self, potential: _Potential) -> bool: ...
    def sum_out(self, factors: list[_Potential], variable: int) -> _Potential: ...
    def bounds(self, factors: list[_Potential], target: int, summed: int) -> Ends | None: ...


def _out_of_range() -> LimitExceeded:
    return LimitExceeded("one potential spans more than the range of floating-point numbers")


@contextmanager
def _within_range() -> Iterator[None]:
    watch_range()
    yield
    if left_range():
        raise _out_of_range()


class TreePotentials:
    """Potentials as trees, each reordered and pruned as it is made."""

    def __init__(
        self,
        sizes: list[int],
        sources: list[Source],
        binary: bool,
        threshold: float,
        reorder: bool,
        budget: Budget,
    ) -> None:
        counts = [len(points) for source in sources for points in source.vertices]
        self._forest = Forest([*sizes, *(count for count in counts if count > 1)], binary, budget)
        self._transparent = itertools.count(len(sizes))
        self._shaper = Shaper(self._forest) if threshold > 0 else None
        self._threshold, self._reorder = threshold, reorder
        self.peak_nodes = 0

    def build(self, source: Source) -> Tree:
        """Steps 1 to 4: build, restrict, reorder and prune."""
        tree = rows_tree(self._forest, source.axes, source.vertices, self._transparent)
        if source.observed is not None:
            tree = tree.restrict({source.axes[-1]: source.observed})
        return self._shaped(self._noted(tree))

    def is_zero(self, potential: Tree) -> bool:
        """Whether the tree is zero everywhere."""
        return potential.root < 0 and potential.node(potential.root) == 0

    def sum_out(self, factors: list[Tree], variable: int) -> Tree:
        """Steps 7 to 10. The product is summed as it is walked, and never stored."""
        factors = self._few(factors)
        with _within_range():
            tree = combine(factors, variable)
        return self._shaped(self._noted(tree))

    def bounds(self, factors: list[Tree], target: int, summed: int) -> Ends | None:
        """Steps 12 and 13, with one last variable summed out on the way."""
        factors = self._few(factors)
        with _within_range():
            found = posterior_bounds(factors, target, summed)
        if found is None:
            return None
        self.peak_nodes = max(self.peak_nodes, found[2])
        return found[:2]

    def _few(self, factors: list[Tree]) -> list[Tree]:
        """The same product in few factors, since a long one underflows unless it is rescaled."""
        factors = sorted(factors, key=lambda tree: -tree.size)
        while len(factors) > TREES_WALKED_TOGETHER:
            with _within_range():
                product = combine([factors.pop(), factors.pop()])
            factors.append(self._noted(product))
        return factors[::-1]  # the walk is quickest when the large tree comes last

    def _noted(self, tree: Tree) -> Tree:
        self.peak_nodes = max(self.peak_nodes, tree.size)
        with _within_range():
            tree.rescale()
        return tree

    def _shaped(self, tree: Tree) -> Tree:
        if self._shaper is None:
            return tree
        if self._reorder:
            tree = self._noted(self._shaper.reorder(tree))
        return self._shaper.prune(tree, self._threshold)


class Table(NamedTuple):
    """An array whose first axis is every combination of vertices, as in the paper's Table 1."""

    axes: list[int]
    values: Floats


class TablePotentials:
    """Potentials as dense tables. `peak_nodes` counts their cells."""

    def __init__(self, sizes: list[int], budget: Budget) -> None:
        self._sizes, self._budget = sizes, budget
        self._bytes_held = 0
        self.peak_nodes = 0

    def build(self, source: Source) -> Table:
        """The extensive credal set of a node."""
        kept = (
            slice(None) if source.observed is None else slice(source.observed, source.observed + 1)
        )
        rows = [points[:, kept] for points in source.vertices]
        axes = [axis for axis in source.axes if axis in source.scope and self._sizes[axis] > 1]
        table = self._new(math.prod(map(len, rows)), axes)
        by_row = table.values.reshape(len(table.values), len(rows), -1)
        for block, picks in self._blocks([len(points) for points in rows], by_row[0].size):
            for row, (points, pick) in enumerate(zip(rows, picks, strict=True)):
                by_row[block, row] = points[pick]
        return table

    def is_zero(self, potential: Table) -> bool:
        """Whether the table is zero everywhere."""
        return not potential.values.any()

    def sum_out(self, factors: list[Table], variable: int) -> Table:
        """The product of some tables, summed over a variable."""
        while len(factors) > 2:
            factors.append(self._product([factors.pop(), factors.pop()], NONE))
        return self._product(factors, variable)

    def bounds(self, factors: list[Table], target: int, summed: int) -> Ends | None:
        """Each state's least and greatest posterior over the vertices."""
        values = self.sum_out(factors, summed).values.reshape(-1, self._sizes[target])
        lower, upper = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
        for block, _ in self._blocks([len(values)], values.shape[1]):
            totals = values[block].sum(1)
            posteriors = values[block][totals > 0] / totals[totals > 0, None]
            lower = np.minimum(lower, posteriors.min(0, initial=np.inf))
            upper = np.maximum(upper, posteriors.max(0, initial=-np.inf))
        return (lower, upper) if lower[0] <= upper[0] else None

    def _new(self, choices: int, axes: list[int]) -> Table:
        shape = [choices, *(self._sizes[axis] for axis in axes)]
        self._bytes_held += 8 * math.prod(shape)
        if self._bytes_held > min(self._budget.memory_left, 2**40):
            raise OutOfMemory("the memory limit was reached")
        self.peak_nodes = max(self.peak_nodes, math.prod(shape))
        return Table(axes, np.zeros(shape))

    def _blocks(self, counts: list[int], cells: int) -> Iterator[tuple[slice, list[np.ndarray]]]:
        """Runs of the combinations of some choices, with what each combination picks."""
        total, step = math.prod(counts), max(CELLS_AT_ONCE // cells, 1)
        for start in range(0, total, step):
            self._budget.check()
            rest, picks = np.arange(start, min(start + step, total)), []
            for count in counts:
                rest, pick = np.divmod(rest, count)
                picks.append(pick)
            yield slice(start, start + step), picks

    def _product(self, factors: list[Table], summed: int) -> Table:
        axes = sorted({axis for factor in factors for axis in factor.axes} - {summed})
        counts = [len(factor.values) for factor in factors]
        result = self._new(math.prod(counts), axes)
        states = self._sizes[summed] if any(summed in f.axes for f in factors) else 1
        largest = 0.0
        try:
            with np.errstate(under="raise"):
                for block, picks in self._blocks(counts, result.values[0].size * states):
                    for state in range(states):
                        self._budget.check()
                        parts = zip(factors, picks, strict=True)
                        result.values[block] += math.prod(
                            _aligned(factor, pick, summed, state, axes) for factor, pick in parts
                        )
                    largest = max(largest, result.values[block].max())
                np.divide(result.values, largest or 1.0, out=result.values)
        except FloatingPointError:
            raise _out_of_range() from None
        self._bytes_held -= sum(factor.values.nbytes for factor in factors)
        return result


def _aligned(table: Table, pick: np.ndarray, summed: int, state: int, axes: list[int]) -> Floats:
    """Some vertices of a table at one state of `summed`, ready to broadcast over `axes`."""
    at_state = table.values[
        (slice(None), *(state if a == summed else slice(None) for a in table.axes))
    ]
    own = [axis for axis in table.axes if axis != summed]
    ordered = at_state[pick].transpose(0, *(1 + np.argsort(own)).tolist())
    return np.expand_dims(ordered, [1 + at for at, axis in enumerate(axes) if axis not in own])
