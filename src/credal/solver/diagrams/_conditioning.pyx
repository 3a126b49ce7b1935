"""A module's expectation given each of its variables, for all of them in one pass each way."""

from libc.math cimport fma
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from credal._budget cimport Arena, spend
from credal._trees cimport Pool
from credal.model._intervals cimport Sum, added
from credal.solver.diagrams._passes cimport Passes
from credal.solver.numerics._real cimport (
    Number, Wide, absolute, assign, assign_wide, boxed, left_range, less, minus, plus, real, times,
    watch_range, widened,
)


cdef enum:
    SPLIT_WORK = 40


def conditionals(Passes passes not None, Number if_false not None, Number if_true not None):
    """At the centre, for each variable, four numbers.

    They are the expectation given that it is false, and true, where the module's two values are
    worth so much; the derivative of the module's probability; and the size of that sum's terms.
    """
    cdef Arena arena = Arena(passes.tree.forest.budget)
    cdef int64_t size = <int64_t>passes.pool.split_count + 2
    cdef Wide* found = <Wide*>arena.take(4 * passes.count, sizeof(Wide))
    cdef void* room = arena.take(5 * size + 8 * passes.count, sizeof(Wide))
    cdef int32_t variable, part
    if passes.pool.value_count != 2:
        raise ValueError("the tree must be Boolean")
    with nogil:
        passes.use_inner(NULL)
        watch_range()
        condition(passes, if_false.value, if_true.value, <double*>room, found)
        if left_range():
            condition(passes, if_false.value, if_true.value, <Wide*>room, found)
    return [[boxed(found[4 * variable + part]) for part in range(4)] for variable in range(passes.count)]


cdef int condition(Passes passes, Wide if_false, Wide if_true, real* room, Wide* found) except -1 nogil:
    """Nothing is subtracted but in the derivative, and there the rarer of true and false."""
    cdef const Pool* pool = passes.pool
    cdef int32_t node, branch, child, variable, count = passes.count
    cdef int64_t at, up_at, down_at, size = <int64_t>pool.split_count + 2
    cdef real* odds = room + 4  # of each node, the probabilities of false and of true
    cdef real* reach = room + 2 * size + 2
    cdef real* sums = room + 3 * size
    cdef real* chances = sums + 4 * count
    cdef real* skipped = chances + 2 * count  # a segment tree, of the paths that pass a variable by
    cdef real* lost = skipped + 2 * count + 4  # what rounding took from `odds`, if they are doubles
    cdef real[2] worth
    cdef real value, terms
    spend(passes.meter, SPLIT_WORK * size)
    memset(room, 0, (5 * size + 8 * count) * sizeof(real))
    assign_wide(worth, if_false)
    assign_wide(worth + 1, if_true)
    for variable in range(count):
        assign_wide(chances + 2 * variable, passes.ends[2 * variable].no)
        assign_wide(chances + 2 * variable + 1, passes.ends[2 * variable].yes)
    assign(odds - 2, 1)
    assign(odds - 3, 1)
    for node in range(pool.split_count):
        at = 2 * pool.splits[node].variable
        for branch in range(2):
            odds[2 * node + branch] = plus(
                times(chances[at], odds[2 * pool.links[2 * node] + branch]),
                times(chances[at + 1], odds[2 * pool.links[2 * node + 1] + branch]),
            )
            if real is double:
                lost[2 * node + branch] = rounding(
                    chances + at, odds + branch, lost + branch, pool.links + 2 * node
                )
    assign(reach + pool.root, 1)
    value = plus(times(worth[0], odds[2 * pool.root]), times(worth[1], odds[2 * pool.root + 1]))
    add_to_range(skipped, count, 0, count if pool.root < 0 else pool.splits[pool.root].variable, value)
    for node in range(pool.split_count - 1, -1, -1):
        variable = pool.splits[node].variable
        for branch in range(2):
            child = pool.links[2 * node + branch]
            value = plus(times(worth[0], odds[2 * child]), times(worth[1], odds[2 * child + 1]))
            value = times(reach[node], value)
            sums[4 * variable + branch] = plus(sums[4 * variable + branch], value)
            reach[child] = plus(reach[child], times(reach[node], chances[2 * variable + branch]))
            add_to_range(
                skipped, count, variable + 1, count if child < 0 else pool.splits[child].variable,
                times(value, chances[2 * variable + branch]),
            )
        branch = less(odds[2 * node + 1], odds[2 * node])
        up_at = 2 * pool.links[2 * node + branch] + branch
        down_at = 2 * pool.links[2 * node + 1 - branch] + branch
        value, terms = minus(odds[up_at], odds[down_at]), plus(odds[up_at], odds[down_at])
        if real is double:
            value += lost[up_at] - lost[down_at]
            terms = absolute(value) + terms * 2.0 ** -40
        sums[4 * variable + 2] = plus(sums[4 * variable + 2], times(reach[node], value))
        sums[4 * variable + 3] = plus(sums[4 * variable + 3], times(reach[node], terms))
    for at in range(2, 2 * count):
        skipped[at] = plus(skipped[at], skipped[at // 2])
    for at in range(4 * count):
        found[at] = widened(plus(sums[at], skipped[count + at // 4]) if at % 4 < 2 else sums[at])
    return 0


cdef inline double rounding(
    const double* chances, const double* odds, const double* lost, const int32_t* links
) noexcept nogil:
    """What a split's sum lacks, with the larger chance taken as exactly one less the smaller."""
    cdef double low = odds[2 * links[0]], high = odds[2 * links[1]]
    cdef Sum total = added(Sum(chances[0] * low, 0), chances[1] * high)
    cdef Sum one = added(Sum(chances[0], 0), chances[1])
    return (
        total.low + fma(chances[0], low, -(chances[0] * low)) + fma(chances[1], high, -(chances[1] * high))
        + chances[0] * lost[2 * links[0]] + chances[1] * lost[2 * links[1]]
        + ((1 - one.high) - one.low) * (low if chances[0] > chances[1] else high)
    )


cdef inline void add_to_range(
    real* tree, int32_t count, int32_t begin, int32_t end, real value
) noexcept nogil:
    begin, end = begin + count, end + count
    while begin < end:
        if begin & 1:
            tree[begin] = plus(tree[begin], value)
        if end & 1:
            tree[end - 1] = plus(tree[end - 1], value)
        begin, end = (begin + 1) // 2, end // 2
