"""Expectations on a shared tree: up from the leaves, and down from the root."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from credal._budget cimport Arena, Budget, release, reserve, spend
from credal._trees cimport Pool, Tree
from credal.solver.numerics._real cimport (
    Wide, absolute, assign, assign_wide, boxed, is_zero, left_range, less, minus, normalised, plus,
    real, scaled, times, to_double, watch_range, widened,
)


cdef enum:
    SPLIT_WORK = 5


@cython.final
cdef class Ranges:
    """The range of each node of a circuit that is a variable. Those of modules start vacuous."""

    def __cinit__(self, int32_t count, Budget budget not None):
        cdef Range* own
        cdef int32_t node
        self.arena, self.count = Arena(budget), count
        self.of = <Range*>self.arena.zeros(count, sizeof(Range))
        for node in range(count):
            own = self.of + node
            own.outer[LOW].no = own.outer[HIGH].yes = normalised(1, 0)
            own.user, own.sides = -1, [CENTRE, CENTRE, CENTRE]

    def enter(self, list nodes, list ends):
        """Give events their ranges: of each, false and true at the low end, and then at the high."""
        cdef Range* own
        cdef double low_no, low, high_no, high
        for node, (low_no, low, high_no, high) in zip(nodes, ends, strict=True):
            own = self.at(node)
            own.outer[LOW] = own.inner[LOW] = Chance(normalised(low_no, 0), normalised(low, 0))
            own.outer[HIGH] = own.inner[HIGH] = Chance(normalised(high_no, 0), normalised(high, 0))
            own.inner[CENTRE].no = scaled(plus(own.inner[LOW].no, own.inner[HIGH].no), 0.5)
            own.inner[CENTRE].yes = scaled(plus(own.inner[LOW].yes, own.inner[HIGH].yes), 0.5)

    def narrow(self, node, double lower, double upper):
        """Note bounds on a module's probability."""
        cdef Range* own = self.at(node)
        if lower > to_double(own.outer[LOW].yes):
            own.outer[LOW] = Chance(normalised(1 - lower, 0), normalised(lower, 0))
        if upper < to_double(own.outer[HIGH].yes):
            own.outer[HIGH] = Chance(normalised(1 - upper, 0), normalised(upper, 0))

    def outer(self, nodes):
        """For each node, false and true at the low end and then at the high, in one list."""
        cdef Chance* own
        cdef int at
        found = []
        for node in nodes:
            own = self.at(node).outer
            found += [to_double((<Wide*>own)[at]) for at in range(4)]
        return found

    def plan(self):
        """Each node's user; and three bytes for each: where it is, by where its user is."""
        cdef int32_t node
        sides = b"".join([(<char*>self.of[node].sides)[:3] for node in range(self.count)])
        return [self.of[node].user for node in range(self.count)], sides

    cdef Range* at(self, Py_ssize_t node) except NULL:
        if not 0 <= node < self.count:
            raise IndexError("no such node")
        return self.of + node


@cython.final
@cython.no_gc_clear
cdef class Passes:
    """A module's tree, with the node of each of its variables. The top's own node is -1."""

    def __cinit__(self, Tree tree not None, int32_t node, list inputs, Ranges ranges not None):
        cdef int32_t at
        self.tree, self.pool, self.meter = tree, &tree.pool, tree.forest.domain.meter
        self.ranges, self.node, self.count = ranges, node, len(inputs)
        if self.count != tree.forest.domain.variable_count:
            raise ValueError("each variable needs a node")
        reserve(self.meter, &self.inputs, self.count * sizeof(int32_t))
        reserve(self.meter, &self.ends, (8 * self.count + 2 * self.pool.value_count) * sizeof(Wide))
        self.gains = <Wide*>(self.ends + 2 * self.count)
        self.prices = self.gains + 2 * self.count
        self.leaves = self.prices + 2 * self.count
        self.masses = self.leaves + self.pool.value_count
        for at in range(self.count):
            self.inputs[at] = inputs[at]
            ranges.at(self.inputs[at]).user = node

    def __dealloc__(self):
        release(self.meter, self.inputs)
        release(self.meter, self.ends)
        self.rest()

    cdef void rest(self) noexcept nogil:
        """Give back the memory that grows with the tree."""
        release(self.meter, self.numbers)
        release(self.meter, self.values)
        release(self.meter, self.reach)
        self.numbers = self.values = self.reach = NULL

    cdef int use_outer(self, const uint8_t* sides) except -1 nogil:
        cdef int32_t at
        cdef const Chance* own
        for at in range(self.count):
            own = self.ranges.of[self.inputs[at]].outer
            self.ends[2 * at] = own[sides[at] == HIGH]
            self.ends[2 * at + 1] = own[sides[at] != LOW]
        return 0

    cdef int use_inner(self, const uint8_t* sides) except -1 nogil:
        """With no `sides`, all are at the centre."""
        cdef int32_t at
        for at in range(self.count):
            self.ends[2 * at] = self.ranges.of[self.inputs[at]].inner[sides[at] if sides else CENTRE]
            self.ends[2 * at + 1] = self.ends[2 * at]
        return 0

    cdef int backward(self, Wide* root) except -1 nogil:
        """The least expectation of `leaves`, if each split chooses an end by itself."""
        if not self.is_wide:
            watch_range()
            pass_up(self, root, <double*>NULL)
            self.is_wide = left_range()
        if self.is_wide:
            pass_up(self, root, <Wide*>NULL)
        return 0

    cdef int forward(self, bint is_priced) except -1 nogil:
        """The `masses` under the choices of `backward`, with `gains` and `prices`.

        If not `is_priced`, the masses alone, with every variable at its first end.
        """
        cdef Wide root
        if not self.is_wide:
            watch_range()
            pass_down(self, is_priced, <double*>NULL)
            if not left_range():
                return 0
            self.is_wide = True
            if is_priced:
                self.backward(&root)
        return pass_down(self, is_priced, <Wide*>NULL)

    def distribution(self, const unsigned char* sides=NULL):
        """The probability of each leaf in a member, by default the centre."""
        with nogil:
            self.use_inner(sides)
            self.forward(False)
        return [boxed(self.masses[leaf]) for leaf in range(self.pool.value_count)]

    def enter_centre(self):
        """Note the module's probability at the centre, which is its only one if `is_precise`."""
        cdef Range* own = self.ranges.at(self.node)
        with nogil:
            self.use_inner(NULL)
            self.forward(False)
            self.rest()
        own.inner[LOW] = own.inner[HIGH] = own.inner[CENTRE] = Chance(self.masses[0], self.masses[1])
        if self.is_precise:
            own.outer[LOW] = own.outer[HIGH] = own.inner[CENTRE]

    @property
    def is_precise(self):
        """Whether no variable has any range."""
        cdef int32_t at
        for at in range(self.count):
            if not is_zero(width_of(self.ranges.of[self.inputs[at]].outer)):
                return False
        return True


cdef int load_ends(Passes self, real* kind) except -1 nogil:
    cdef int64_t at
    cdef real* numbers
    reserve(self.meter, &self.numbers, (4 * self.count + 1) * sizeof(real))
    numbers = <real*>self.numbers
    for at in range(4 * self.count):
        assign_wide(numbers + at, (<const Wide*>self.ends)[at])
    return spend(self.meter, SPLIT_WORK * (<int64_t>self.pool.split_count + 4 * self.count + 20))


cdef int pass_up(Passes self, Wide* root, real* kind) except -1 nogil:
    cdef const Pool* pool = self.pool
    cdef int32_t node
    cdef real low, high
    cdef real* values
    cdef const real* chance
    load_ends(self, kind)
    reserve(self.meter, &self.values, (<size_t>pool.value_count + pool.split_count) * sizeof(real))
    values = <real*>self.values + pool.value_count
    for node in range(pool.value_count):
        assign_wide(values + ~node, self.leaves[node])
    for node in range(pool.split_count):
        low, high = values[pool.links[2 * node]], values[pool.links[2 * node + 1]]
        chance = <real*>self.numbers + 4 * pool.splits[node].variable + 2 * less(high, low)
        values[node] = plus(times(chance[0], low), times(chance[1], high))
    root[0] = widened(values[pool.root])
    return 0


cdef int pass_down(Passes self, bint is_priced, real* kind) except -1 nogil:
    """Beside the chance of reaching a split, a priced pass carries the least that any member has."""
    cdef const Pool* pool = self.pool
    cdef int64_t at, size = <int64_t>pool.value_count + pool.split_count
    cdef int32_t node, low, high, side
    cdef real here, lead
    cdef Wide width
    cdef real* reach
    cdef real* gains
    cdef const real* chance
    cdef const real* values = <real*>self.values + pool.value_count
    load_ends(self, kind)
    at = (2 * size + 4 * self.count if is_priced else size) * sizeof(real)
    reserve(self.meter, &self.reach, at)
    reach = <real*>memset(self.reach, 0, at) + (pool.value_count << is_priced)
    if not is_priced:
        assign(reach + pool.root, 1)
        for node in range(pool.split_count - 1, -1, -1):
            low, high, here = pool.links[2 * node], pool.links[2 * node + 1], reach[node]
            chance = <real*>self.numbers + 4 * pool.splits[node].variable
            reach[low] = plus(reach[low], times(here, chance[0]))
            reach[high] = plus(reach[high], times(here, chance[1]))
    else:
        gains = reach + 2 * pool.split_count
        assign(reach + 2 * pool.root, 1)
        assign(reach + 2 * pool.root + 1, 1)
        for node in range(pool.split_count - 1, -1, -1):
            low, high, at = pool.links[2 * node], pool.links[2 * node + 1], 4 * pool.splits[node].variable
            side, lead = less(values[high], values[low]), absolute(minus(values[high], values[low]))
            chance, here = <real*>self.numbers + at, reach[2 * node]
            reach[2 * low] = plus(reach[2 * low], times(here, chance[2 * side]))
            reach[2 * high] = plus(reach[2 * high], times(here, chance[2 * side + 1]))
            gains[at + side] = plus(gains[at + side], times(here, lead))
            here = reach[2 * node + 1]
            reach[2 * low + 1] = plus(reach[2 * low + 1], times(here, chance[2]))
            reach[2 * high + 1] = plus(reach[2 * high + 1], times(here, chance[1]))
            gains[at + 3 - side] = plus(gains[at + 3 - side], times(here, lead))
        for at in range(2 * self.count):
            width = width_of(self.ends + (at & ~1))
            self.gains[at] = times(widened(gains[2 * at - (at & 1)]), width)
            self.prices[at] = times(widened(gains[2 * at - (at & 1) + 2]), width)
    for node in range(pool.value_count):
        self.masses[node] = widened(reach[~node * (1 + is_priced)])
    return 0
