"""Reading lower and upper posteriors off the last trees of an elimination.

Those trees share only the target and the last summed variable, so a small one yields the same
vertices under every leaf of the others. They are listed once, as *lanes*, and the walk over the
other trees meets them all in one vector loop. Where one tree holds nearly all the choices, the
lanes are instead one term of the sum: the product at one state of the summed variable.
"""

from libc.stdint cimport int32_t, int64_t

from credal._trees cimport NO_VARIABLE, Tree, Walk, new_walk, walk_trees

import math
from collections import Counter

import numpy as np


cdef int64_t MAX_LANES = 2048
cdef int64_t MAX_LANE_CELLS = 64  # states of the target times states of the summed variable
# The choices that a term shares with the others are fixed in every way, each a walk of its own.
cdef int64_t MAX_SHARED_VERTICES = 256
cdef int64_t MIN_VERTICES_PER_WALK = 2000


cdef struct Lanes:
    bint is_term    # whether they add to what is walked; else they multiply it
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
            if lanes.is_term:
                for lane in range(count):
                    joint[lane] = weight + values[lane]
            else:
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


def posterior_bounds(list trees, int32_t target, int32_t summed=NO_VARIABLE):
    """Each state's least and greatest share of the trees' product, over all other variables.

    No two trees may share one of those. The product, with `summed` marginalized out, is never
    stored; the third result is the size that it would have. Returns None if it is all zero.
    """
    forest = (<Tree?>trees[0]).forest
    walked, listed = split_off_factors(trees, target, summed)
    term = best_term(trees, target, summed, count_vertices(listed, {target, summed}))
    if term is None:
        lower, upper, size = read_off(walked, listed, target, summed, False)
    else:
        state, shared = term
        others = 1.0 * (np.arange(forest.sizes[summed]) != state)
        walked = [forest.from_table(others, np.array([summed], np.int32))]
        walked += sorted(trees, key=lambda tree: tree.size)
        lower, upper, size = read_off_terms(
            walked, restricted(trees, summed, state), target, summed, shared
        )
    return (lower, upper, size) if lower[0] <= upper[0] else None


cdef list restricted(list trees, int32_t variable, int32_t state):
    return [tree.restrict({variable: state}) for tree in trees]


cdef set variables_of(list trees):
    return set().union(*[tree.variables() for tree in trees])


cdef count_vertices(list trees, set besides):
    return math.prod([trees[0].forest.sizes[v] for v in variables_of(trees) - besides])


cdef tuple split_off_factors(list trees, int32_t target, int32_t summed):
    """The trees to walk, and the trees to list as lanes."""
    sizes = (<Tree>trees[0]).forest.sizes
    walked, listed, count = sorted(trees, key=lambda tree: tree.size), [], 1
    if sizes[target] * (1 if summed == NO_VARIABLE else sizes[summed]) > MAX_LANE_CELLS:
        return walked, listed
    vertices = {tree: count_vertices([tree], {target, summed}) for tree in trees}
    for tree in sorted(trees, key=vertices.get)[:len(trees) - 1]:
        if 1 < vertices[tree] <= MAX_LANES // count:
            walked.remove(tree)
            listed.append(tree)
            count *= vertices[tree]
    return walked, listed


cdef tuple best_term(list trees, int32_t target, int32_t summed, int64_t lanes_to_beat):
    """The state whose term makes the most lanes, and the choices that it shares; or None."""
    sizes = (<Tree>trees[0]).forest.sizes
    if summed == NO_VARIABLE or sizes[target] > MAX_LANE_CELLS:
        return None
    vertices, best = count_vertices(trees, {target, summed}), None
    if vertices < MIN_VERTICES_PER_WALK:
        return None
    choices = [variables_of(restricted(trees, summed, s)) - {target} for s in range(sizes[summed])]
    holders = Counter([variable for own in choices for variable in own])
    for state, own in enumerate(choices):
        shared = sorted([variable for variable in own if holders[variable] > 1])
        walks = math.prod([sizes[variable] for variable in shared])
        lanes = math.prod([sizes[variable] for variable in own]) // walks
        is_cheap = walks <= min(MAX_SHARED_VERTICES, vertices // MIN_VERTICES_PER_WALK)
        if is_cheap and lanes_to_beat < lanes <= MAX_LANES:
            best, lanes_to_beat = (state, shared), lanes
    return best


cdef tuple read_off_terms(list walked, list listed, int32_t target, int32_t summed, list shared):
    if not shared:
        return read_off(walked, listed, target, summed, True)
    lowers, uppers, sizes = zip(*[
        read_off_terms(
            restricted(walked, shared[0], state), restricted(listed, shared[0], state),
            target, summed, shared[1:],
        )
        for state in range(walked[0].forest.sizes[shared[0]])
    ])
    splits = len(sizes) - 1 if (<Tree>walked[0]).forest.domain.binary else 1
    return np.min(lowers, 0), np.max(uppers, 0), sum(sizes) + splits


cdef tuple read_off(list walked, list listed, int32_t target, int32_t summed, bint is_term):
    """The bounds, which are infinite if all is zero, and the size."""
    cdef Tree first = walked[0]
    cdef Walk walk = new_walk(&first.forest.domain, summed, target)
    cdef Walk listing
    cdef Lanes lanes
    cdef double[:, ::1] values
    cdef double[:, :, ::1] results
    walk.keeps_both = len(listed) > 0 and summed != NO_VARIABLE and not is_term
    lanes.is_term = is_term
    lanes.states = first.forest.sizes[target]
    lanes.cells = lanes.states * (first.forest.sizes[summed] if walk.keeps_both else 1)
    lanes.count = 0 if listed else 1
    values = np.ones((count_vertices(listed, {target, summed}), lanes.cells))
    lanes.values = &values[0, 0]
    walk.data = &lanes
    listing = walk
    if listed:
        listing.reduce = list_vertex
        listing.summed = NO_VARIABLE if is_term else summed
        walk_trees(listed, &listing, False)
    values = np.ascontiguousarray(values[:lanes.count].T)
    results = ends = np.empty((3, lanes.states + 1, lanes.count))
    ends[1], ends[2] = np.inf, -np.inf
    lanes.values, lanes.joint = &values[0, 0], &results[0, 0, 0]
    lanes.lower, lanes.upper = &results[1, 0, 0], &results[2, 0, 0]
    walk.reduce, walk.reduce_work = note_vertices, lanes.count * lanes.cells
    walk_trees(walked, &walk, False)
    below_each_leaf = 2 * lanes.states - 1 if walk.domain.binary else lanes.states + 1
    size = walk.splits_walked + walk.leaves_walked * (
        listing.splits_walked + lanes.count * below_each_leaf
    )
    return ends[1, :lanes.states].min(1), ends[2, :lanes.states].max(1), size
