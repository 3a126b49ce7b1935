"""The counts of a family's states, over the cases that show the whole family."""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp, memcpy, memset

from credal._budget cimport Arena, Budget, release, reserve, spend
from credal.solver.numerics._simd cimport hot_int


cdef extern from * nogil:
    """
    typedef unsigned char credal_bytes __attribute__((vector_size(32), aligned(1), may_alias));
    #define credal_add_bytes(into, from) (*(credal_bytes *)(into) += *(const credal_bytes *)(from))
    """
    void add_bytes "credal_add_bytes"(uint8_t* into, const uint8_t* added)


cdef enum:
    BLOCK = 32  # lanes that `add_bytes` adds
    MAX_INDICATORS = 1 << 28
    MAX_SUMS = 1 << 22
    LANES_PER_CASE = 24  # that a sweep adds in the time that one listed case takes


@cython.final
@cython.no_gc_clear
cdef class Counter:
    """`codes` has each variable's column, in which -1 is a missing cell."""

    def __cinit__(self, list codes, list sizes, Budget budget not None):
        self.arena, self.meter = Arena(budget), &budget.meter
        self.variables, self.cases = len(codes), len(codes[0])
        self.columns = <Column*>self.arena.zeros(self.variables, sizeof(Column))
        self.entry = <int32_t*>self.arena.take(self.cases, sizeof(int32_t))
        self.members = -1
        for variable in range(self.variables):
            self.columns[variable].size = sizes[variable]
            list_cases(&self.columns[variable], codes[variable], self.arena)
            spend(self.meter, 4 * self.cases)
        self.indicate()

    def __dealloc__(self):
        release(self.meter, self.base_table)
        release(self.meter, self.table)
        release(self.meter, self.bytes)
        release(self.meter, self.sums)

    cdef int indicate(self) except -1:
        cdef Column* column
        cdef int64_t listed = 0, lane, at
        cdef int variable, part
        for variable in range(self.variables):
            column = &self.columns[variable]
            column.lane = self.lanes
            listed += column.starts[column.size + 1]
            for part in range(column.size + 1):
                self.lanes += column.starts[part] < column.starts[part + 1]
        self.lanes += BLOCK - self.lanes % BLOCK
        if self.lanes * self.cases > min(<int64_t>MAX_INDICATORS, LANES_PER_CASE * listed):
            return 0
        self.indicators = <uint8_t*>self.arena.zeros(self.lanes * self.cases, 1)
        lane = 0
        for variable in range(self.variables):
            column = &self.columns[variable]
            for part in range(column.size + 1):
                for at in range(column.starts[part], column.starts[part + 1]):
                    self.indicators[column.cases[at] * self.lanes + lane] = 1
                lane += column.starts[part] < column.starts[part + 1]
            spend(self.meter, 4 * self.cases)
        return 0

    cdef int sweep(self) except -1 nogil:
        cdef int64_t size = (self.entries + 1) * self.lanes
        reserve(self.meter, &self.bytes, size + self.entries + 1)
        reserve(self.meter, &self.sums, size * sizeof(int32_t))
        memset(self.bytes, 0, size + self.entries + 1)
        memset(self.sums, 0, size * sizeof(int32_t))
        add_cases(self.indicators, self.entry, self.cases, self.lanes, size, self.bytes, self.sums)
        self.is_swept = True
        return spend(self.meter, self.cases * self.lanes // LANES_PER_CASE + size)

    cdef int set_base(self, const int* members, int count) except -1 nogil:
        cdef int32_t* entry = self.entry
        cdef const Column* column
        cdef int64_t case, at
        cdef int32_t stride = 1, commonest = 0, shift
        cdef int member, state
        for member in range(count):
            commonest += stride * self.columns[members[member]].mode
            stride *= self.columns[members[member]].size
        for case in range(self.cases):
            entry[case] = commonest
        stride = 1
        for member in range(count):
            column = &self.columns[members[member]]
            for state in range(column.size):
                shift = stride * (state - column.mode)
                for at in range(column.starts[state + 1], column.starts[state + 2]):
                    entry[column.cases[at]] += shift
            stride *= column.size
        for member in range(count):
            column = &self.columns[members[member]]
            for at in range(column.starts[1]):
                entry[column.cases[at]] = stride
        reserve(self.meter, &self.base_table, (stride + 1) * sizeof(int32_t))
        memset(self.base_table, 0, (stride + 1) * sizeof(int32_t))
        for case in range(self.cases):
            self.base_table[entry[case]] += 1
        memcpy(self.base, members, count * sizeof(int))
        self.members, self.entries, self.asked, self.is_swept = count, stride, 0, False
        return spend(self.meter, (count + 1) * self.cases)

    cdef int32_t* count(self, const int* members, int count) except NULL nogil:
        """A table in which the first member varies fastest. It lasts until the next call."""
        cdef const Column* column = &self.columns[members[count - 1]]
        cdef const int32_t* entry = self.entry
        cdef const int32_t* cases = column.cases
        cdef int32_t* own
        cdef int32_t* rest
        cdef int64_t at, entries, lane = column.lane, lanes = self.lanes
        cdef int part
        if self.members != count - 1 or memcmp(self.base, members, (count - 1) * sizeof(int)):
            self.set_base(members, count - 1)
        entries = self.entries
        self.asked += 1
        if self.asked == 2 and self.indicators and entries <= min(self.cases // 4, MAX_SUMS // lanes):
            self.sweep()
        # The missing cells are counted before the first state. A case that the base does not show
        # falls just past a list's counts, and is wiped with the next one's.
        reserve(self.meter, &self.table, ((column.size + 1) * entries + 1) * sizeof(int32_t))
        for part in range(column.size + 1):
            own = self.table + part * entries
            if self.is_swept and column.starts[part] < column.starts[part + 1]:
                for at in range(entries):
                    own[at] = self.sums[at * lanes + lane]
                lane += 1
            else:
                memset(own, 0, (entries + 1) * sizeof(int32_t))
                for at in range(column.starts[part], column.starts[part + 1]):
                    own[entry[cases[at]]] += 1
        rest = self.table + (column.mode + 1) * entries
        memcpy(rest, self.base_table, entries * sizeof(int32_t))
        for part in range(column.size + 1):
            if part != column.mode + 1:
                own = self.table + part * entries
                for at in range(entries):
                    rest[at] -= own[at]
        spend(self.meter, column.starts[column.size + 1] + 2 * column.size * entries)
        return self.table + entries


cdef hot_int add_cases(
    const uint8_t* indicators, const int32_t* entry, int64_t cases, int64_t lanes, int64_t size,
    uint8_t* bytes, int32_t* sums,
) noexcept nogil:
    cdef uint8_t* held = bytes + size  # how many cases each entry's bytes hold
    cdef uint8_t* own
    cdef int64_t case, at, block, place
    for case in range(cases):
        place = entry[case]
        own = bytes + place * lanes
        for block in range(lanes // BLOCK):
            add_bytes(own + block * BLOCK, indicators + case * lanes + block * BLOCK)
        held[place] += 1
        if held[place] == 255:
            for at in range(lanes):
                sums[place * lanes + at] += own[at]
            memset(own, 0, lanes)
            held[place] = 0
    for at in range(size):
        sums[at] += bytes[at]
    return 0


cdef int list_cases(Column* column, const int32_t[::1] codes, Arena arena) except -1:
    cdef int32_t* starts = <int32_t*>arena.zeros(column.size + 3, sizeof(int32_t))
    cdef int32_t* counts = starts + 3  # of each state; they become the places to write at
    cdef int64_t case
    cdef int state
    for case in range(codes.shape[0]):
        counts[codes[case]] += 1
    column.shown = codes.shape[0] - starts[2]
    for state in range(column.size):
        if counts[state] > counts[column.mode]:
            column.mode = state
        if counts[state]:
            column.entropy += counts[state] * log(<double>column.shown / counts[state]) / column.shown
    counts[column.mode] = 0
    for state in range(column.size + 2):
        starts[state + 1] += starts[state]
    column.starts = starts
    column.cases = <int32_t*>arena.take(starts[column.size + 2], sizeof(int32_t))
    for case in range(codes.shape[0]):
        state = codes[case]
        if state != column.mode:
            column.cases[starts[state + 2]] = case
            starts[state + 2] += 1
    return 0
