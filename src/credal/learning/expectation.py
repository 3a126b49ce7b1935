"""The expectation step of EM: the counts that incomplete cases add, under given parameters.

Missing cells that share no family are independent given the rest. So the cases are split into
batches that each need one small junction tree, and equal cases are merged.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from credal._budget import Budget, OutOfMemory
from credal.arrays import Floats, Ints, offsets
from credal.errors import LimitExceeded
from credal.inference.limits import DEFAULT_MEMORY_LIMIT
from credal.io.datasets.cases import MISSING
from credal.learning.dataset import Dataset
from credal.solver.elimination._propagation import Propagation
from credal.solver.elimination.planning import best_plan
from credal.solver.problem._model import Model
from credal.solver.problem._presolve import Presolve
from credal.solver.problem._problem import Problem

WORTH_SPLITTING = 1_000_000  # operations, for all the cases of a batch
NARROW_TABLE = 1024  # entries; a tree of chains with none larger gains little by splitting
KEPT_TABLES = 10_000  # entries; larger trees are made anew for each step


class Batch:
    """Cases in which some connected variables are `unknown`, at least in part."""

    def __init__(self, step: "Expectation", unknown: list[int], cases: Ints) -> None:
        data, self._budget = step.data, step.budget
        owners = {child for v in unknown for child in (v, *step.children[v])}
        nodes = sorted(owners, key=step.ranks.__getitem__)
        involved = sorted({member for node in nodes for member in data.family(node)})
        cells = np.column_stack([data.codes[variable][cases] for variable in involved])
        as_bytes = cells.view(f"V{cells.itemsize * len(involved)}").ravel()
        _, first, weights = np.unique(as_bytes, return_index=True, return_counts=True)
        self.cases, self._weights = cases[first], weights.astype(float)
        self._step, self._unknown, self._nodes = step, set(unknown), nodes
        self.plan = best_plan(self._problem(), self._budget, 10 * len(first))

    def _problem(self) -> Problem:
        """The unknown variables, and their observed children as variables of one state."""
        data, number = self._step.data, {node: at for at, node in enumerate(self._nodes)}
        sizes = [data.shape(node)[-1] if node in self._unknown else 1 for node in self._nodes]
        parents = [
            [number[parent] for parent in data.family(node)[:-1] if parent in self._unknown]
            for node in self._nodes
        ]
        every = tuple(range(len(sizes)))
        ones = np.ones(sum(sizes[n] * math.prod(sizes[p] for p in parents[n]) for n in every))
        model = Model(sizes, parents, every, (ones, ones, ones), {}, {})
        return Problem(Presolve(model, (), {}, self._budget, every), self._budget)

    def prepare(self) -> None:
        """Work out where each case reads the parameters. Raises if the tree has no room."""
        data, places = self._step.data, []
        tree = Propagation(self.plan, self._budget)
        self._tree = tree if self.plan.entries <= KEPT_TABLES else None
        self._shifts = np.zeros((len(self.cases), len(self._nodes)), np.int64)
        self._seen = np.full(self._shifts.shape, MISSING, np.int32)
        for at, node in enumerate(self._nodes):
            own, shape = self._step.starts[node : node + 1], data.shape(node)
            for axis, member in enumerate(data.family(node)):
                stride = math.prod(shape[axis + 1 :])
                if member in self._unknown:
                    own = np.add.outer(own, stride * np.arange(shape[axis])).ravel()
                else:
                    self._shifts[:, at] += stride * data.codes[member][self.cases]
            if node in self._unknown:
                self._seen[:, at] = data.codes[node][self.cases]
            places.append(own)
        self._places = np.concatenate(places)

    def add_counts(self, parameters: Floats, counts: Floats) -> None:
        """Add each case's posterior of every family that has an unknown member."""
        tree = self._tree or Propagation(self.plan, self._budget)
        impossible = tree.add_expected_counts(
            parameters, self._places, self._shifts, self._seen, self._weights, counts
        )
        if impossible >= 0:
            row = int(self.cases[impossible])
            raise self._step.data.columns.error(
                row, "gates or fixed nodes make this case impossible"
            )

    def remove_counts(self, counts: Floats) -> None:
        """Take back the families that are complete in a case: `add_counts` counts them too."""
        data = self._step.data
        for node in self._nodes:
            codes = np.array([data.codes[member][self.cases] for member in data.family(node)])
            is_complete = (codes != MISSING).all(0)
            flat = np.ravel_multi_index(tuple(codes[:, is_complete]), data.shape(node))
            np.subtract.at(counts, self._step.starts[node] + flat, self._weights[is_complete])


class Expectation:
    """Parameters and counts are flat: every table's entries, one table after another.

    The variables from `first_step` on are the steps of chains, which no case shows.
    """

    def __init__(self, data: Dataset, complete: Floats, first_step: int) -> None:
        self._first_step = first_step
        self.data, self.budget = data, Budget(math.inf, DEFAULT_MEMORY_LIMIT)
        net = data.net
        self.starts = offsets([node.rows.lower.size for node in net])
        self.ranks = np.argsort(net.topological_order).tolist()
        self.children: list[list[int]] = [[] for _ in net]
        for child, parents in enumerate(net.parent_positions):
            for parent in parents:
                self.children[parent].append(child)
        self._batches, self._rest = list(self._make_batches()), complete.copy()
        for batch in self._batches:
            batch.remove_counts(self._rest)

    def counts(self, parameters: Floats) -> Floats:
        """The expected counts of all the cases."""
        counts = self._rest.copy()
        for batch in self._batches:
            batch.add_counts(parameters, counts)
        return counts

    def _make_batches(self) -> Iterator[Batch]:
        codes = self.data.codes
        todo = [(list(range(len(codes))), np.arange(self.data.columns.length))]
        while todo:
            candidates, cases = todo.pop()
            gaps = {v: gap for v in candidates if (gap := codes[v][cases] == MISSING).any()}
            for unknown in self._connected(set(gaps)):
                is_partial = np.logical_or.reduce([gaps[variable] for variable in unknown])
                batch = Batch(self, unknown, cases[is_partial])
                variables = [v for v in unknown if v < self._first_step]
                mixed = [v for v in variables if not gaps[v][is_partial].all()]
                # Each part would still have to run along the whole of a chain.
                steps = len(unknown) - len(variables)
                is_chain = 4 * steps >= len(unknown) and batch.plan.largest <= NARROW_TABLE
                is_small = batch.plan.operations * len(batch.cases) < WORTH_SPLITTING
                if not mixed or is_chain or is_small:
                    with suppress(OutOfMemory):
                        batch.prepare()
                        yield batch
                        continue
                if not mixed:
                    cause = "too many connected cells are missing for exact EM"
                    raise LimitExceeded(str(self.data.columns.error(int(batch.cases[0]), cause)))
                hub = max(mixed, key=lambda v: len(self._neighbours(v).intersection(gaps)))
                todo += [(unknown, cases[is_partial & (gaps[hub] == side)]) for side in (0, 1)]

    def _neighbours(self, variable: int) -> set[int]:
        owners = (variable, *self.children[variable])
        return {member for owner in owners for member in self.data.family(owner)}

    def _connected(self, variables: set[int]) -> Iterator[list[int]]:
        while variables:
            part = [variables.pop()]
            for variable in part:
                near = self._neighbours(variable) & variables
                variables -= near
                part += near
            yield sorted(part)
