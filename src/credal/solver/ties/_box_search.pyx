"""Best-first branch and bound over boxes of parameters. An optimum need not be at a vertex."""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite, log, log1p, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from credal._budget cimport Arena, Budget
from credal.solver.numerics._heap cimport Heap, free_heap, make_room, pop, push
from credal.solver.numerics._real cimport Wide, normalised, to_double
from credal.solver.ties._affine cimport ERROR, SLOPES, SPREAD, VALUE, AffineForms, Parameter

from credal import tolerances


cdef double CANCELLATION = tolerances.CANCELLATION
cdef double ROUNDING = tolerances.ROUNDING
cdef double SUM_ROUNDING = tolerances.SUM_ROUNDING
cdef double THINNEST_SPLIT = tolerances.THINNEST_SPLIT
cdef double WORTH_REPEATING = 0.5  # the share of a box that is left once what costs too much is cut off

cdef enum:
    MOST_LEVELS = 8


@cython.final
@cython.no_gc_clear
cdef class BoxSearch:
    """For the least expectation of `values`, given the evidence.

    Where that is no ratio, there is one value, 1 or -1. Then all is in units of that times the
    logarithm of the probability.
    """

    cdef AffineForms forms
    cdef Arena arena
    cdef Heap heap
    cdef int32_t axes
    cdef int32_t cells
    cdef bint is_ratio
    cdef double tolerance
    cdef double* values
    cdef double* box
    cdef double* corner  # a box that is one point
    cdef double* slopes  # of the last bound, by each axis' own unit
    cdef double* places  # the point at which that bound is least
    cdef double* best
    cdef double level    # no member of a closed box is below it
    cdef double stuck    # the least floor of the boxes that are too thin to split
    cdef double centre_value
    cdef double centre_error  # of the margin at that level
    cdef readonly double value
    cdef readonly int64_t regions

    def __cinit__(self, AffineForms forms not None, values, double tolerance, Budget budget):
        cdef int32_t cell
        self.forms, self.arena, self.axes, self.tolerance = forms, Arena(budget), forms.axes, tolerance
        self.cells, self.is_ratio = forms.schedule.net.cell_count, forms.schedule.net.is_conditional
        self.values = <double*>self.arena.zeros(self.cells + 7 * self.axes, sizeof(double))
        self.box = self.values + self.cells
        self.corner, self.slopes = self.box + 2 * self.axes, self.box + 4 * self.axes
        self.places, self.best = self.box + 5 * self.axes, self.box + 6 * self.axes
        for cell in range(self.cells):
            self.values[cell] = values[cell]
        self.value = self.level = self.stuck = INFINITY
        self.heap.meter, self.heap.block_size = forms.meter, 2 * self.axes * sizeof(double)
        push(&self.heap, Wide(-INFINITY, 0), forms.whole)

    def __dealloc__(self):
        free_heap(&self.heap)

    @property
    def floor(self):
        """No member is below it."""
        cdef double lowest = to_double(self.heap.entries[0].floor) if self.heap.count else INFINITY
        return min(self.level, self.stuck, lowest)

    @property
    def is_done(self):
        """Whether more work cannot raise the floor."""
        return not self.heap.count or to_double(self.heap.entries[0].floor) >= self.level

    @property
    def point(self):
        """The axes of the member that has the `value`."""
        return [self.best[axis] for axis in range(self.axes)]

    def run(self, double work, double level):
        """Search for so much work. Members that are not below a level are of no interest."""
        cdef int64_t end = self.forms.meter.work + <int64_t>work
        self.level = min(self.level, level)
        with nogil:
            while self.heap.count and self.forms.meter.work < end:
                if to_double(self.heap.entries[0].floor) >= self.level:
                    break
                self.branch()

    cdef int branch(self) except -1 nogil:
        """The lowest box leaves the heap only once its parts can take its place."""
        cdef double floor = to_double(self.heap.entries[0].floor), bound = -INFINITY, left = 0, middle, end
        cdef int32_t axis
        cdef bint is_in_range = False
        memcpy(self.box, self.heap.store + self.heap.entries[0].place, self.heap.block_size)
        while left < WORTH_REPEATING and floor < self.level:
            self.regions += 1
            if not fit_sums(self.forms, self.box):
                floor = INFINITY
                break
            is_in_range, left = self.forms.evaluate(self.box), 1
            if is_in_range:
                self.offer()
                self.centre_value, self.centre_error = self.at(self.forms.centre, &left), INFINITY
                # The pass back is saved where the errors of the root's cells are small enough.
                if self.is_ratio and isfinite(self.centre_value) and not self.margin(self.level) >= 0:
                    self.centre_error = self.forms.error_of(self.values, self.centre_value)
                bound = self.bound()
                floor = max(floor, bound)
                left = self.cut() if floor < self.level else 1
        axis = self.blamed(is_in_range)
        if floor < self.level and is_in_range and self.promises_more():
            memcpy(self.corner, self.places, self.axes * sizeof(double))
            memcpy(self.corner + self.axes, self.places, self.axes * sizeof(double))
            if self.forms.evaluate(self.corner):
                self.offer()
        if floor < self.level and axis >= 0:
            make_room(&self.heap)
        pop(&self.heap, self.corner)
        if floor >= self.level:
            return 0
        if axis < 0:
            self.stuck = min(self.stuck, floor)
            return 0
        middle, end = (self.box[axis] + self.box[self.axes + axis]) / 2, self.box[self.axes + axis]
        if 0 < 4 * self.box[axis] < end < 0.5:  # rare rates differ by factors
            middle = sqrt(self.box[axis]) * sqrt(end)
        self.box[self.axes + axis] = middle
        push(&self.heap, normalised(floor, 0), self.box)
        self.box[axis], self.box[self.axes + axis] = middle, end
        return push(&self.heap, normalised(floor, 0), self.box)

    cdef double at(self, const double* point, double* size) noexcept nogil:
        """The objective at a point, by the affine parts alone; at the centre that is exact."""
        cdef const double* form
        cdef double mass, top = 0, bottom = 0
        cdef int32_t cell
        size[0] = 0
        for cell in range(self.cells):
            form = self.forms.root + <int64_t>cell * self.forms.width
            mass = form[VALUE] + self.moved(form, point)
            top, bottom = top + self.values[cell] * mass, bottom + mass
            size[0] += fabs(self.values[cell] * mass)
        if not self.is_ratio:
            mass = self.forms.factor[VALUE] + self.moved(self.forms.factor, point)
            return self.values[0] * (mass + log(bottom) if bottom > 0 else -INFINITY)
        size[0] /= bottom if bottom > 0 else 1
        return top / bottom if bottom > 0 else INFINITY

    cdef double moved(self, const double* form, const double* point) noexcept nogil:
        cdef const double* radius = self.forms.radius
        cdef double total = 0
        cdef int32_t axis
        for axis in range(self.axes):
            if radius[axis]:
                total += form[SLOPES + axis] * ((point[axis] - self.forms.centre[axis]) / radius[axis])
        return total

    cdef double under(self, double value, double size) noexcept nogil:
        if not self.is_ratio:
            return value - self.tolerance
        return value - max(self.tolerance * fabs(value), CANCELLATION * size)

    cdef void offer(self) noexcept nogil:
        cdef double size, value = self.at(self.forms.centre, &size)
        if value < self.value:
            self.value, self.level = value, min(self.level, self.under(value, size))
            memcpy(self.best, self.forms.centre, self.axes * sizeof(double))

    cdef bint promises_more(self) noexcept nogil:
        cdef double size
        return self.at(self.places, &size) < self.under(self.value, size) or not isfinite(self.value)

    cdef double margin(self, double level) noexcept nogil:
        """The least of an affine function that is not negative only where the level is proved.

        It leaves that function's `slopes`, and the `places` at which it is least.
        """
        cdef const double* form = self.forms.root
        cdef double weight, found = 0, spread, by_cells = 0, errors = 0
        cdef int32_t cell, axis
        for axis in range(self.axes):
            self.slopes[axis] = 0
        for cell in range(self.cells if self.is_ratio else 0):
            form, weight = self.forms.root + <int64_t>cell * self.forms.width, self.values[cell] - level
            found += weight * form[VALUE]
            by_cells, errors = by_cells + fabs(weight) * form[ERROR], errors + form[ERROR]
            for axis in range(self.axes):
                self.slopes[axis] += weight * form[SLOPES + axis]
        if isfinite(self.centre_error):
            errors *= fabs(level - self.centre_value) + ROUNDING
            by_cells = min(by_cells, self.centre_error + errors)
        found -= by_cells
        if not self.is_ratio:
            weight, spread = self.values[0], form[SPREAD] / form[VALUE] if form[VALUE] else INFINITY
            found = weight * self.forms.factor[VALUE] - self.forms.factor[ERROR] - level
            if form[VALUE] and (weight < 0 or spread < 1):  # the logarithm lies below its tangent
                found += weight * log(form[VALUE]) - form[ERROR] / form[VALUE]
                found += log1p(-spread) + spread if weight > 0 else 0
            else:
                found += -log(form[SPREAD]) if weight < 0 else -INFINITY
            for axis in range(self.axes):
                spread = form[SLOPES + axis] / form[VALUE] if form[VALUE] else 0
                self.slopes[axis] = weight * (self.forms.factor[SLOPES + axis] + spread)
        for axis in range(self.axes):
            self.slopes[axis] /= self.forms.radius[axis] if self.forms.radius[axis] else 1
        for cell in range(self.forms.parameter_count):
            cheapest(self.forms.parameters + cell, self.box, self.axes, self.slopes, self.places)
        for axis in range(self.axes):
            found += self.slopes[axis] * (self.places[axis] - self.forms.centre[axis])
        return found

    cdef double bound(self) noexcept nogil:
        """A level that is proved, by Dinkelbach's method on the forms."""
        cdef const double* form
        cdef double level = self.level, margin, mass
        cdef int32_t cell
        if not self.is_ratio:
            return self.margin(0)
        if not isfinite(level):
            self.margin(0)
            return -INFINITY
        for _ in range(MOST_LEVELS):
            margin, mass = self.margin(level), 0
            if margin >= 0:
                return level
            for cell in range(self.cells):
                form = self.forms.root + <int64_t>cell * self.forms.width
                mass += form[VALUE] + self.moved(form, self.places)
                mass -= form[ERROR]
            if not mass > 0:
                break
            level += 1.001 * margin / mass - SUM_ROUNDING * fabs(level)
        return -INFINITY

    cdef double cut(self) noexcept nogil:
        """Cut off what one axis alone takes to the level. Returns the share of the box that is left."""
        cdef double spare, reach, width, left = 1
        cdef int32_t axis
        cdef double* ends
        if not isfinite(self.level):
            return 1
        spare = -self.margin(self.level)
        for axis in range(self.axes):  # as if the sums were free
            reach = self.places[axis] - self.box[axis + self.axes * (self.slopes[axis] < 0)]
            spare += self.slopes[axis] * reach
        for axis in range(self.axes if spare >= 0 else 0):
            ends, width = self.box + axis, self.box[self.axes + axis] - self.box[axis]
            if fabs(self.slopes[axis]) * width > spare:
                reach = spare / fabs(self.slopes[axis]) * (1 + THINNEST_SPLIT) + SUM_ROUNDING * width
                if self.slopes[axis] > 0:
                    ends[self.axes] = min(ends[self.axes], (ends[0] + reach) * (1 + SUM_ROUNDING))
                else:
                    ends[0] = max(ends[0], (ends[self.axes] - reach) * (1 - SUM_ROUNDING))
                if width > THINNEST_SPLIT * ends[self.axes]:
                    left *= (ends[self.axes] - ends[0]) / width
        return left

    cdef int32_t blamed(self, bint is_in_range) noexcept nogil:
        """The axis to split, or -1 if all are too thin. None may stay wide for ever."""
        cdef int32_t axis, chosen = -1
        cdef double width, score, highest = 0, total = 0
        cdef const double* whole = self.forms.whole
        for axis in range(self.axes if is_in_range else 0):
            total += self.forms.blame[axis]
        for axis in range(self.axes):
            width = self.box[self.axes + axis] - self.box[axis]
            if width > THINNEST_SPLIT * (self.box[axis] if self.box[axis] else whole[self.axes + axis]):
                score = self.forms.blame[axis] / total if 0 < total < INFINITY else 0
                score += 2.0 ** -20 * width / (whole[self.axes + axis] - whole[axis])
                if score > highest:
                    chosen, highest = axis, score
        return chosen


cdef bint fit_sums(AffineForms forms, double* box) noexcept nogil:
    """Narrow each axis to what the others leave. Returns whether any point is left."""
    cdef const Parameter* own
    cdef double* upper = box + forms.axes
    cdef double low, high, slack, width
    cdef int32_t number, axis
    for number in range(forms.parameter_count):
        own, low, high = forms.parameters + number, 0, 0
        slack = own.axes * SUM_ROUNDING
        for axis in range(own.first, own.first + own.axes):
            low, high = low + box[axis], high + upper[axis]
        if low > own.most + slack or high < own.least - slack:
            return False
        for axis in range(own.first, own.first + own.axes):
            width = box[axis]
            box[axis] = max(width, upper[axis] - (high - own.least + slack))
            upper[axis] = min(upper[axis], width + (own.most + slack - low))
    return True


cdef void cheapest(
    const Parameter* own, const double* box, int32_t axes, const double* slopes, double* places
) noexcept nogil:
    """The least point of a linear function. If its sum is out of range, the cheapest axes give way."""
    cdef double total = 0, excess, sign, end
    cdef int32_t axis, chosen
    for axis in range(own.first, own.first + own.axes):
        places[axis] = box[axis + axes * (slopes[axis] < 0)]
        total += places[axis]
    sign = 1 if total > own.most else -1
    excess = max(total - own.most, own.least - total) - own.axes * SUM_ROUNDING
    while excess > 0:
        chosen = -1
        for axis in range(own.first, own.first + own.axes):
            if places[axis] != box[axis + axes * (sign < 0)]:
                if chosen < 0 or fabs(slopes[axis]) < fabs(slopes[chosen]):
                    chosen = axis
        if chosen < 0:
            return
        end = box[chosen + axes * (sign < 0)]
        total = fabs(places[chosen] - end)
        places[chosen] = end if total <= excess else places[chosen] - sign * excess
        excess -= total
