"""A network, packed once for the kernels."""

cimport cython
from libc.stdint cimport int32_t, int64_t

import numpy as np

from credal.arrays import offsets


@cython.final
cdef class Model:
    """`lower` and `upper` are flat. `points` and `polytopes` are keyed by the row's number."""

    def __cinit__(self, sizes, parents, order, lower, upper, dict points, dict polytopes, centre=None):
        self.count = len(sizes)
        self.sizes = sizes = np.array(sizes, np.int32)
        self.order = np.array(order, np.int32)
        self.parents = np.array([parent for own in parents for parent in own], np.int32)
        self.parent_starts = offsets([len(own) for own in parents])
        rows = np.ones(self.count, np.int64)
        np.multiply.at(
            rows, np.repeat(np.arange(self.count), np.diff(self.parent_starts)), sizes[self.parents]
        )
        self.state_starts = offsets(sizes)
        self.row_starts = offsets(rows)
        self.entry_starts = self.entries = offsets(rows * sizes)
        if not len(lower) == len(upper) == self.entries[self.count]:
            raise ValueError("the numbers do not fill the rows")
        self.lower, self.upper, self.polytopes = lower, upper, polytopes
        self.has_zeros = np.logical_or.reduceat(upper == 0, self.entries[:self.count]).view(np.uint8)

        widths = np.repeat(sizes, rows)
        starts = offsets(widths)[:len(widths)]
        if centre is None:
            centre = lower if lower is upper else centres(lower, upper, starts, widths)
            for row, listed in points.items():
                centre[starts[row]:starts[row] + widths[row]] = listed.mean(0)
        self.centre = centre
        point_entries = np.zeros(len(widths), np.int64)
        point_entries[list(points)] = [listed.size for listed in points.values()]
        self.point_starts = offsets(point_entries)
        self.points = np.concatenate([np.zeros(1)[:0], *[points[r].ravel() for r in sorted(points)]])
        flags = np.zeros(len(widths), np.uint8)
        flags[list(polytopes)] = True
        self.is_polytope = flags

    @property
    def centre_entries(self):
        return np.array(self.centre)

    def parents_of(self, int32_t variable):
        return [
            self.parents[link]
            for link in range(self.parent_starts[variable], self.parent_starts[variable + 1])
        ]

    def parents_first(self):
        return self.order.base.tolist()

    def size_of(self, int32_t variable):
        return self.sizes[variable]

    def rows_of(self, int32_t variable):
        """A variable's lower, upper and centre arrays, and its points and polytopes by row."""
        cdef int64_t row, first = self.row_starts[variable], size = self.sizes[variable]
        own = slice(self.entry_starts[variable], self.entry_starts[variable + 1])
        points, polytopes = {}, {}
        for row in range(first, self.row_starts[variable + 1]):
            if self.point_starts[row] < self.point_starts[row + 1]:
                listed = self.points.base[self.point_starts[row]:self.point_starts[row + 1]]
                points[row - first] = listed.reshape(-1, size)
            if self.is_polytope[row]:
                polytopes[row - first] = self.polytopes[row]
        arrays = self.lower.base, self.upper.base, self.centre.base
        return *[array[own].reshape(-1, size) for array in arrays], points, polytopes


def centres(lower, upper, starts, widths):
    """In each row of intervals, the point that takes the same share of every interval."""
    room = np.add.reduceat(upper - lower, starts)
    spare = 1 - np.add.reduceat(lower, starts)
    share = np.divide(spare, room, out=np.full(len(room), 0.5), where=room > 2.0 ** -48)
    # Rounding must not put a state at a lower bound of zero.
    return lower + (upper - lower) * np.repeat(share.clip(2.0 ** -52, 1), widths)
