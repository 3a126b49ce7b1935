"""Reading lower and upper posteriors off the last trees of an elimination.

Those trees share only the target and the last summed variable, so a small one yields the same
vertices under every leaf of the others. They are listed once, as *lanes*, and the walk over the
other trees meets them all in one vector loop.
"""

from libc.stdint cimport int32_t, int64_t

from credal._trees cimport NO_VARIABLE, Tree, Walk, new_walk, walk_trees

import math

import numpy as np


cdef int64_t MAX_LANES = 2048
cdef int64_t MAX_LANE_CELLS = 64  # states of the target times states of the summed variable


cdef struct Lanes:
    int32_t cells
    int32_t states
    int64_t count
    double* values  # for each cell, a value in each lane
    double* joint   # for each state and then the total, a value in each lane
    double* lower   # like `joint`
    double* upper


cdef double list_vertex(void* data, const double* cells) noexcept nogil:
    cdef Lanes* lanes = <Lanes*>data
    cdef int32_t cell
    for cell in range(lanes.cells):
        lanes.values[lanes.count * lanes.cells + cell] = cells[cell]
    lanes.count += 1
    return 0


cdef double note_vertices(void* data, const double* cells) noexcept nogil:
    cdef Lanes* lanes = <Lanes*>data
    cdef int64_t lane, count = lanes.count
    cdef int32_t state, cell
    cdef double weight, posterior
    cdef double* total = lanes.joint + lanes.states * count
    cdef double* joint
    cdef double* lower
    cdef double* upper
    cdef const double* values
    for state in range(lanes.states):
        joint = lanes.joint + state * count
        cell = state
        while cell < lanes.cells:
            weight, values = cells[cell], lanes.values + cell * count
            for lane in range(count):
                joint[lane] = weight * values[lane] + (joint[lane] if cell > state else 0)
            cell += lanes.states
        for lane in range(count):
            total[lane] = joint[lane] + (total[lane] if state else 0)
    for state in range(lanes.states):
        joint = lanes.joint + state * count
        lower, upper = lanes.lower + state * count, lanes.upper + state * count
        for lane in range(count):
            posterior = joint[lane] / total[lane]  # NaN at zero mass, which no comparison takes
            lower[lane] = posterior if posterior < lower[lane] else lower[lane]
            upper[lane] = posterior if posterior > upper[lane] else upper[lane]
    return 0


cdef tuple split_off_lanes(list trees, int32_t target, int32_t summed):
    """The trees to walk, the trees to list as lanes, and at most how many lanes they make."""
    sizes = (<Tree?>trees[0]).forest.sizes
    walked, listed, count = sorted(trees, key=lambda tree: tree.size), [], 1
    if sizes[target] * (1 if summed == NO_VARIABLE else sizes[summed]) > MAX_LANE_CELLS:
        return walked, listed, count
    vertices = {
        tree: math.prod([sizes[v] for v in tree.variables() - {target, summed}]) for tree in trees
    }
    for tree in sorted(trees, key=vertices.get)[:len(trees) - 1]:
        if count * vertices[tree] <= MAX_LANES:
            walked.remove(tree)
            listed.append(tree)
            count *= vertices[tree]
    return walked, listed, count


def posterior_bounds(list trees, int32_t target, int32_t summed=NO_VARIABLE):
    """Each state's least and greatest share of the trees' product, over all other variables.

    No two trees may share one of those. The product, with `summed` marginalized out, is never
    stored; the third result is the size that it would have. Returns None if it is all zero.
    """
    cdef Tree first = trees[0]
    cdef Walk walk = new_walk(&first.forest.domain, summed, target)
    cdef Walk listing
    cdef Lanes lanes
    cdef double[:, ::1] values
    cdef double[:, :, ::1] results
    walked, listed, most = split_off_lanes(trees, target, summed)
    walk.keeps_both = len(listed) > 0 and summed != NO_VARIABLE
    lanes.states = first.forest.sizes[target]
    lanes.cells = lanes.states * (first.forest.sizes[summed] if walk.keeps_both else 1)
    lanes.count = 0 if listed else 1
    values = np.ones((most, lanes.cells))
    lanes.values = &values[0, 0]
    walk.data = &lanes
    listing = walk
    if listed:
        listing.reduce = list_vertex
        walk_trees(listed, &listing, False)
    values = np.ascontiguousarray(values[:lanes.count].T)
    results = ends = np.empty((3, lanes.states + 1, lanes.count))
    ends[1], ends[2] = np.inf, -np.inf
    lanes.values, lanes.joint = &values[0, 0], &results[0, 0, 0]
    lanes.lower, lanes.upper = &results[1, 0, 0], &results[2, 0, 0]
    walk.reduce, walk.reduce_work = note_vertices, lanes.count * lanes.cells
    walk_trees(walked, &walk, False)
    lower, upper = ends[1, :lanes.states].min(1), ends[2, :lanes.states].max(1)
    below_each_leaf = 2 * lanes.states - 1 if walk.domain.binary else lanes.states + 1
    size = walk.splits_walked + walk.leaves_walked * (
        listing.splits_walked + lanes.count * below_each_leaf
    )
    return (lower, upper, size) if lower[0] <= upper[0] else None
