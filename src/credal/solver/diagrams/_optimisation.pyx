"""The least ratio of two expectations on a shared tree, when each variable has a range."""

cimport cython
from libc.math cimport INFINITY, isinf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from credal._budget cimport Arena
from credal.solver.diagrams._passes cimport FREE, HIGH, LOW, Chance, Passes, Range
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
    ATTEMPTS = 4       # among which the work of one call is split


# A variable that was put at one end, and whether its other end is still to be searched.
cdef struct Decision:
    int32_t variable
    bint has_other


@cython.final
cdef class Minimum:
    """Branch and bound over the ends of the variables' outer ranges.

    The leaves have `numerators`, and `denominators` that are not negative; or none, for a plain
    expectation. A member whose denominator is zero counts only if its numerator is negative.
    """

    cdef Passes passes
    cdef Arena arena
    cdef Wide* numerators
    cdef Wide* denominators
    cdef bint is_linear
    cdef double tolerance
    cdef uint8_t* region
    cdef uint8_t* trial
    cdef uint8_t* best
    cdef Decision* trail
    cdef Wide floor     # no member is below it
    cdef Wide value     # that of `best`
    cdef Wide size      # the same with each numerator's absolute value
    cdef Wide level     # the one being proved
    cdef double stride  # the share of the gap that the next level is to close
    cdef bint has_best
    cdef readonly int64_t regions

    def __cinit__(self, Passes passes not None, numerators, denominators, double tolerance):
        cdef int32_t leaf, leaves = passes.pool.value_count, count = passes.count
        self.passes, self.arena = passes, Arena(passes.tree.forest.budget)
        self.is_linear, self.tolerance = denominators is None, tolerance
        self.numerators = <Wide*>self.arena.take(2 * leaves, sizeof(Wide))
        self.denominators = self.numerators + leaves
        self.trail = <Decision*>self.arena.take(count, sizeof(Decision) + 3)
        self.region = <uint8_t*>(self.trail + count)
        self.trial, self.best = self.region + count, self.region + 2 * count
        for leaf in range(leaves):
            self.numerators[leaf] = wide(numerators[leaf])
            self.denominators[leaf] = wide(1 if self.is_linear else denominators[leaf])
        self.floor, self.value, self.stride = Wide(-INFINITY, 0), Wide(INFINITY, 0), 0.5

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
        """Whether the best member is within the tolerance of the bound."""
        return self.has_best and not below(self.floor, self.goal())

    def narrow(self, double work, start=0.0):
        """Bound at the root, from a level near the answer, and then branch for so much work."""
        cdef Wide first = wide(start)
        cdef int64_t share = <int64_t>min(work / ATTEMPTS, 2.0 ** 60)
        cdef bint is_last
        cdef int attempt
        with nogil:
            self.bound_root(first)
            for attempt in range(ATTEMPTS if share else 0):
                if self.has_best and not below(self.floor, self.goal()):
                    break
                self.level = self.goal() if self.has_best else first
                is_last = attempt == 0 or isinf(self.floor.mantissa) or not self.has_best
                if not is_last:
                    self.level = plus(self.floor, scaled(minus(self.level, self.floor), self.stride))
                if self.prove(share):
                    self.raise_floor(self.level)
                    self.stride = min(1.5 * self.stride, 0.75)
                elif is_last and attempt:
                    break
                elif attempt:
                    self.stride /= 2
            self.passes.rest()

    cdef Wide goal(self) noexcept nogil:
        if isinf(self.value.mantissa):
            return self.value
        return minus(
            self.value, greatest(scaled(absolute(self.value), self.tolerance), scaled(self.size, CANCELLATION))
        )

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
        for at in range(self.passes.count):
            self.trial[at] = self.region[at]
            if self.region[at] == FREE:
                self.trial[at] = less(self.passes.gains[2 * at], self.passes.gains[2 * at + 1])
                if is_zero(self.passes.gains[2 * at + self.trial[at]]) and self.has_best:
                    self.trial[at] = self.best[at]
        return self.try_member()

    cdef int try_member(self) except -1 nogil:
        cdef Wide value, size
        self.passes.use_outer(self.trial)
        self.passes.forward(False)
        value = self.ratio(&size)
        if below(value, self.value):
            memcpy(self.best, self.trial, self.passes.count)
            self.value, self.size, self.has_best = value, size, True
            if below(value, self.floor):
                self.floor = value
        return 0

    cdef int bound_root(self, Wide level) except -1 nogil:
        """Dinkelbach's method, with each split free to choose."""
        cdef Wide margin, found, size
        cdef int32_t turn
        if self.has_best:  # the ranges may have narrowed since
            memcpy(self.trial, self.best, self.passes.count)
            self.value, self.has_best = Wide(INFINITY, 0), False
            self.try_member()
        memset(self.region, FREE, self.passes.count)
        if self.is_linear:
            self.relax(Wide(0, 0), &margin)
            self.passes.forward(True)
            self.try_rounded()
            self.raise_floor(margin)
            return 0
        for turn in range(MOST_LEVELS):
            self.relax(level, &margin)
            if turn and not is_negative(margin):
                self.raise_floor(level)
                break
            self.passes.forward(True)
            found = self.ratio(&size)
            self.try_rounded()
            if isinf(found.mantissa):  # no bound; or no denominator, and then no margin below zero
                if not is_negative(margin):
                    self.raise_floor(level)
                break
            level = minus(found, greatest(scaled(absolute(found), self.tolerance / 2), scaled(size, CANCELLATION / 2)))
        return 0

    cdef int prove(self, int64_t work) except -1 nogil:
        """Whether no member is below `level`, which falls when a better member is found."""
        cdef int64_t end = self.passes.meter.work + work
        cdef int32_t depth = 0, variable
        memset(self.region, FREE, self.passes.count)
        while self.passes.meter.work < end:
            variable = self.bound_region(&depth)
            if isinf(self.level.mantissa):
                return True
            if variable >= 0:
                self.region[variable] = self.trial[variable]
                self.trail[depth] = Decision(variable, True)
                depth += 1
                continue
            while depth and not self.trail[depth - 1].has_other:
                depth -= 1
                self.region[self.trail[depth].variable] = FREE
            if depth == 0:
                return True
            self.trail[depth - 1].has_other = False
            self.region[self.trail[depth - 1].variable] ^= 1
        return False

    cdef int bound_region(self, int32_t* depth) except -2 nogil:
        """The variable to branch on, or -1 if the level is proved here. Ends that cost too much go."""
        cdef const Wide* gains = self.passes.gains
        cdef const Wide* prices = self.passes.prices
        cdef Wide margin, conflict, worst
        cdef int32_t at, chosen
        while True:
            self.regions += 1
            self.relax(self.level, &margin)
            if not is_negative(margin):
                return -1
            self.passes.forward(True)
            for at in range(self.passes.count):
                margin = plus(margin, least(prices[2 * at], prices[2 * at + 1]))
            if not is_negative(margin):
                return -1
            self.try_rounded()
            if not (self.has_best and below(self.goal(), self.level)):
                break
            self.level = self.goal()
            if isinf(self.level.mantissa):
                return -1
        chosen, worst = -1, Wide(0, 0)
        for at in range(self.passes.count):
            if self.region[at] != FREE:
                continue
            conflict = least(gains[2 * at], gains[2 * at + 1])
            if less(worst, conflict):
                chosen, worst = at, conflict
        if chosen < 0:  # the relaxation is the member that was just tried
            return -1
        for at in range(self.passes.count):
            conflict = absolute(minus(prices[2 * at], prices[2 * at + 1]))
            if self.region[at] == FREE and at != chosen and not is_negative(plus(margin, conflict)):
                self.region[at] = less(prices[2 * at + 1], prices[2 * at])
                self.trail[depth[0]] = Decision(at, False)
                depth[0] += 1
        return chosen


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


cdef inline bint below(Wide one, Wide other) noexcept nogil:
    """Either may be infinite."""
    return one.mantissa < other.mantissa if isinf(one.mantissa) or isinf(other.mantissa) else less(one, other)


cdef Wide wide(number) except *:
    return (<Number>number).value if type(number) is Number else normalised(number, 0)
