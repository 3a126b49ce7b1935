"""The least ratio of two expectations on a shared tree, when each variable has a range."""

cimport cython
from libc.math cimport INFINITY, isinf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp, memcpy, memset

from credal._budget cimport Arena, Meter
from credal.solver.diagrams._passes cimport FREE, HIGH, LOW, Chance, Passes, Range
from credal.solver.numerics._heap cimport Heap, below, free_heap, pop, push
from credal.solver.numerics._real cimport (
    Number, Wide, absolute, boxed, greatest, is_negative, is_zero, least, less, minus, normalised,
    plus, quotient, scaled, times,
)

from credal import tolerances


cdef double CANCELLATION = tolerances.CANCELLATION
cdef double FINEST_TOLERANCE = tolerances.FINEST_TOLERANCE
cdef double ROUNDING = tolerances.ROUNDING

cdef enum:
    MOST_LEVELS = 100  # of Dinkelbach's method, which mostly needs three


@cython.final
@cython.no_gc_clear
cdef class Minimum:
    """Best-first branch and bound over the ends of the variables' outer ranges.

    The leaves have `numerators`, and `denominators` that are not negative; or none, for a plain
    expectation. A member whose denominator is zero counts only if its numerator is negative.
    """

    cdef Passes passes
    cdef Arena arena
    cdef Meter* meter
    cdef Wide* numerators
    cdef Wide* denominators
    cdef bint is_linear
    cdef double tolerance
    cdef Chance* searched  # the ranges that the regions are of
    cdef Heap heap         # the open ones, each with its variables' sides
    cdef uint8_t* region
    cdef uint8_t* trial
    cdef uint8_t* best
    cdef Wide floor  # no member is below it
    cdef Wide level  # no member of a closed region is below it
    cdef Wide value  # that of `best`
    cdef bint has_best
    cdef readonly int64_t regions

    def __cinit__(self, Passes passes not None, numerators, denominators, double tolerance):
        cdef int32_t leaf, leaves = passes.pool.value_count, count = passes.count
        self.passes, self.arena = passes, Arena(passes.tree.forest.budget)
        self.meter = self.heap.meter = self.arena.meter
        self.heap.block_size = count
        self.is_linear, self.tolerance = denominators is None, tolerance
        self.numerators = <Wide*>self.arena.take(2 * leaves, sizeof(Wide))
        self.denominators = self.numerators + leaves
        self.searched = <Chance*>self.arena.zeros(count + 1, 2 * sizeof(Chance) + 3)
        self.region = <uint8_t*>(self.searched + 2 * count)
        self.trial, self.best = self.region + count, self.region + 2 * count
        for leaf in range(leaves):
            self.numerators[leaf] = wide(numerators[leaf])
            self.denominators[leaf] = wide(1 if self.is_linear else denominators[leaf])
        self.floor = Wide(-INFINITY, 0)

    def __dealloc__(self):
        free_heap(&self.heap)

    @property
    def outer(self):
        """No member is below it. It is -inf if there is no bound."""
        return boxed(self.floor)

    @property
    def sides(self):
        """The end of each variable in the best member, or None if none counted."""
        return self.best[:self.passes.count] if self.has_best else None

    @property
    def is_settled(self):
        """Whether more work cannot raise the bound."""
        return self.heap.made > 0 and self.heap.count == 0

    def narrow(self, double work, ceiling=0.0):
        """Branch for so much work. For a ratio, `ceiling` is a value that the least is not above."""
        cdef Wide start = wide(ceiling)
        cdef int64_t end, size = 2 * self.passes.count * sizeof(Chance)
        with nogil:
            memset(self.region, FREE, self.passes.count)
            self.passes.use_outer(self.region)
            if not self.heap.made or memcmp(self.searched, self.passes.ends, size):
                memcpy(self.searched, self.passes.ends, size)
                self.bound_root(start)
            end = self.meter.work + <int64_t>min(work, 2.0 ** 60)
            while self.heap.count:
                start = self.heap.entries[0].floor
                self.raise_floor(self.level if below(self.level, start) else start)
                if not below(self.floor, self.level):
                    self.heap.count = 0
                elif self.meter.work >= end:
                    break
                else:
                    self.branch()
            if not self.heap.count:
                self.raise_floor(self.level)
            self.passes.rest()

    cdef Wide under(self, Wide value, Wide size, double share) noexcept nogil:
        """The level that is within a share of the tolerance of a value."""
        if isinf(value.mantissa):
            return value
        size = greatest(scaled(absolute(value), self.tolerance), scaled(size, CANCELLATION))
        return minus(value, scaled(size, share))

    cdef void raise_floor(self, Wide level) noexcept nogil:
        if below(self.value, level):
            level = self.value
        if below(self.floor, level):
            self.floor = level

    cdef int relax(self, Wide level, Wide* margin) except -1 nogil:
        """A lower bound on E[numerator - level * denominator] in the region."""
        cdef int32_t leaf
        for leaf in range(self.passes.pool.value_count):
            self.passes.leaves[leaf] = minus(self.numerators[leaf], times(level, self.denominators[leaf]))
        self.passes.use_outer(self.region)
        return self.passes.backward(margin)

    cdef Wide ratio(self, Wide* size) noexcept nogil:
        """That of the last forward pass."""
        cdef Wide top = Wide(0, 0), bottom = Wide(0, 0), term
        cdef int32_t leaf
        size[0] = Wide(0, 0)
        for leaf in range(self.passes.pool.value_count):
            term = times(self.passes.masses[leaf], self.numerators[leaf])
            top, size[0] = plus(top, term), plus(size[0], absolute(term))
            bottom = plus(bottom, times(self.passes.masses[leaf], self.denominators[leaf]))
        if is_zero(bottom):
            return Wide(-INFINITY if is_negative(top) else INFINITY, 0)
        size[0] = quotient(size[0], bottom)
        return quotient(top, bottom)

    cdef int try_rounded(self) except -1 nogil:
        """Each free variable goes to the end that its splits gain most by."""
        cdef int32_t at
        cdef Wide value, size
        for at in range(self.passes.count):
            self.trial[at] = self.region[at]
            if self.region[at] == FREE:
                self.trial[at] = less(self.passes.gains[2 * at], self.passes.gains[2 * at + 1])
                if is_zero(self.passes.gains[2 * at + self.trial[at]]) and self.has_best:
                    self.trial[at] = self.best[at]
        if self.has_best and not memcmp(self.trial, self.best, self.passes.count):
            return 0
        self.passes.use_outer(self.trial)
        self.passes.forward(False)
        value = self.ratio(&size)
        if below(value, self.value):
            memcpy(self.best, self.trial, self.passes.count)
            self.value, self.has_best, size = value, True, self.under(value, size, 1)
            if below(size, self.level):
                self.level = size
            if below(value, self.floor):
                self.floor = value
        return 0

    cdef int bound_root(self, Wide level) except -1 nogil:
        """Start anew. For a ratio, Dinkelbach's method gives the least if each split may choose."""
        cdef Wide margin, found, size
        cdef int32_t turn
        self.value, self.has_best, self.heap.count = Wide(INFINITY, 0), False, 0
        self.level = self.value if self.is_linear else level
        if self.is_linear:
            self.relax(Wide(0, 0), &margin)
            self.passes.forward(True)
            found = self.ratio(&size)
            margin = minus(margin, scaled(minus(size, absolute(found)), ROUNDING))  # where terms cancel
            self.try_rounded()
            self.raise_floor(plus(margin, self.least_prices()))
        for turn in range(0 if self.is_linear else MOST_LEVELS):
            self.relax(level, &margin)
            if not is_negative(margin):
                self.raise_floor(level)
                if turn:
                    break
            self.passes.forward(True)
            found = self.ratio(&size)
            self.try_rounded()
            if isinf(found.mantissa):
                break
            level = self.under(found, size, 0.5)
        return push(&self.heap, self.floor, self.region)

    cdef Wide least_prices(self) noexcept nogil:
        """What it costs, at least, that each variable takes one end in all its splits."""
        cdef Wide total = Wide(0, 0)
        cdef int32_t at
        for at in range(self.passes.count):
            total = plus(total, least(self.passes.prices[2 * at], self.passes.prices[2 * at + 1]))
        return total

    cdef int branch(self) except -1 nogil:
        """Close the lowest region, or else rule out the ends that cost too much, and split it."""
        cdef const Wide* gains = self.passes.gains
        cdef const Wide* prices = self.passes.prices
        cdef Wide floor = pop(&self.heap, self.region), level, margin, spare, lead, worst = Wide(0, 0)
        cdef int32_t at, side, chosen = -1
        while True:
            self.regions += 1
            level = self.level
            self.relax(level, &margin)
            if not is_negative(margin):
                return 0
            self.passes.forward(True)
            margin = plus(margin, self.least_prices())
            if not is_negative(margin):
                return 0
            self.try_rounded()
            if isinf(self.level.mantissa):
                return 0
            if not below(self.level, level):
                break
        for at in range(self.passes.count):
            lead = least(gains[2 * at], gains[2 * at + 1])
            if less(worst, lead):
                chosen, worst = at, lead
        if chosen < 0:  # the relaxation is the member that was just tried
            return 0
        spare = Wide(0, 0)
        if not (self.is_linear or isinf(floor.mantissa)):
            self.relax(floor, &spare)
        for at in range(self.passes.count):
            lead = absolute(minus(prices[2 * at], prices[2 * at + 1]))
            if self.region[at] == FREE and at != chosen and not is_negative(plus(margin, lead)):
                self.region[at] = less(prices[2 * at + 1], prices[2 * at])
        for side in range(2):
            lead = minus(prices[2 * chosen + side], least(prices[2 * chosen], prices[2 * chosen + 1]))
            lead = plus(margin, lead)
            self.region[chosen] = side
            if not is_negative(lead):
                continue
            if self.is_linear:
                lead = greatest(floor, plus(level, lead))
            elif less(Wide(0, 0), spare):  # the margin is concave, so it lies above the chord
                lead = plus(floor, times(minus(level, floor), quotient(spare, minus(spare, lead))))
            else:
                lead = floor
            push(&self.heap, lead, self.region)
        return 0


def narrow_module(Passes passes not None, double work, list searches):
    """Narrow a module's range, for so much work at each end. Returns whether more could help.

    `searches` keeps those that are still open. Each end is sought on the rarer of true and false.
    """
    cdef Range* own = passes.ranges.at(passes.node)
    cdef Minimum search
    cdef int32_t side, at
    cdef bint on_true, is_open = False
    cdef Wide rare, common
    for side in (LOW, HIGH):
        for _ in range(2):
            on_true = not less(own.inner[side].no, own.inner[side].yes)
            if (search := searches[2 * side + on_true]) is None:
                sign = 1 if on_true == (side == LOW) else -1
                search = Minimum(passes, (0, sign) if on_true else (sign, 0), None, FINEST_TOLERANCE)
            search.narrow(work)
            searches[2 * side + on_true] = None if search.is_settled else search
            with nogil:
                passes.use_inner(search.best)
                passes.forward(False)
                passes.rest()
            own.inner[side] = Chance(passes.masses[0], passes.masses[1])
            for at in range(passes.count):
                passes.ranges.of[passes.inputs[at]].sides[side] = search.best[at]
            if on_true != less(own.inner[side].no, own.inner[side].yes):
                break
        is_open |= not search.is_settled
        rare = least(absolute(search.floor), normalised(1, 0))
        common = minus(normalised(1, 0), rare)
        if less(common, rare) and is_negative(search.floor):  # it has lost its last digits
            common = greatest(minus(common, normalised(ROUNDING, 0)), Wide(0, 0))
        own.outer[side] = Chance(common, rare) if on_true else Chance(rare, common)
    return is_open


cdef Wide wide(number) except *:
    return (<Number>number).value if type(number) is Number else normalised(number, 0)
