"""A structural model with every response function listed, and its bounds by enumeration."""

import itertools
import math

import numpy as np
from scipy.optimize import linprog

import credal


def frame(names, table):
    cells = list(np.ndindex(np.shape(table)))
    columns = {name: [cell[at] for cell in cells] for at, name in enumerate(names)}
    return columns | {"n": np.ravel(table).tolist()}


class Structural:
    """Names are letters, in a causal order. Every array has an axis for each group."""

    def __init__(self, arcs, confounded, rng, sizes=None, sparse=False):
        self.arcs, self.confounded = [tuple(arc) for arc in arcs.split()], confounded.split()
        self.names = sorted(set(arcs + confounded) - {" "})
        self.sizes = dict.fromkeys(self.names, 2) | (sizes or {})
        self.parents = {name: [a for a, b in self.arcs if b == name] for name in self.names}
        self.groups = self.confounded + [name for name in self.names if name not in confounded]
        self.functions, self.truth = {}, []
        for axis, group in enumerate(self.groups):
            every = list(itertools.product(*map(self._functions, group)))
            shape = [-1 if at == axis else 1 for at in range(len(self.groups))]
            for at, name in enumerate(group):
                table = np.array([own[at] for own in every])
                self.functions[name] = table, np.arange(len(every)).reshape(shape)
            weights = rng.integers(1, 30, len(every)) ** 2
            if sparse:
                weights[rng.permutation(len(every))[rng.integers(1, 5) :]] = 0
            self.truth.append(weights / weights.sum())

    def _functions(self, name):
        rows = math.prod(self.sizes[parent] for parent in self.parents[name])
        return list(itertools.product(range(self.sizes[name]), repeat=rows))

    def holds(self, do, event):
        states, found = dict(do), np.ones(list(map(len, self.truth)))
        for name in self.names:
            if name not in do:
                row, (table, index) = 0, self.functions[name]
                for parent in self.parents[name]:
                    row = row * self.sizes[parent] + states[parent]
                states[name] = table[index, row]
        for name, state in event.items():
            found = found * (states[name] == state)
        return found

    def mean(self, values):
        for own in self.truth:
            values = np.tensordot(own, values, 1)
        return float(values)

    def configurations(self, names):
        every = itertools.product(*(range(self.sizes[name]) for name in names))
        return [dict(zip(names, states, strict=True)) for states in every]

    def data(self, do, names):
        shares = [self.mean(self.holds(do, own)) for own in self.configurations(names)]
        return frame(names, np.reshape(shares, [self.sizes[name] for name in names]))

    def model(self, experiments=()):
        return credal.CausalModel(
            self.data({}, self.names),
            self.arcs,
            confounded=list(map(tuple, self.confounded)),
            experiments=[(do, self.data(do, names)) for do, names in experiments],
            weights="n",
        )

    def _cells(self, axis, experiments):
        """Positive data fix a group's outcomes for each setting of all other variables."""
        group, cells = self.groups[axis], []
        index = tuple(slice(None) if at == axis else 0 for at in range(len(self.groups)))
        for do, names in [({}, self.names), *experiments]:
            shown = [name for name in names if name in group and name not in do]
            for others in self.configurations([own for own in self.names if own not in group]):
                cells += [self.holds(others | do, own)[index] for own in self.configurations(shown)]
        return np.unique(cells, axis=0)

    def _vertices(self, axis, experiments):
        cells = self._cells(axis, experiments)
        rank, points = np.linalg.matrix_rank(cells), []
        for basis in map(list, itertools.combinations(range(cells.shape[1]), rank)):
            masses, _, found, _ = np.linalg.lstsq(cells[:, basis], cells @ self.truth[axis])
            if found == rank and masses.min() > -1e-12:
                points.append(np.bincount(basis, masses, cells.shape[1]))
        return np.unique(np.round(points, 13), axis=0)

    def bounds(self, values, experiments=()):
        """A linear program on the first group, for each choice of vertices of the others."""
        for axis in range(1, len(self.groups)):
            values = np.tensordot(values, self._vertices(axis, experiments), (1, 1))
        cells = self._cells(0, experiments)
        costs = np.unique(values.reshape(len(values), -1).T.round(12), axis=0)
        return [
            sign * min(linprog(sign * c, A_eq=cells, b_eq=cells @ self.truth[0]).fun for c in costs)
            for sign in (1, -1)
        ]
