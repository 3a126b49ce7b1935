"""The counts of a family's states, over the cases that show the whole family."""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memcpy, memset

from credal._budget cimport Arena, Budget, release, reserve, spend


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

    def __dealloc__(self):
        release(self.meter, self.base_table)
        release(self.meter, self.table)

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
        self.members, self.entries = count, stride
        return spend(self.meter, (count + 1) * self.cases)

    cdef int32_t* count(self, const int* members, int count) except NULL nogil:
        """A table in which the first member varies fastest. It lasts until the next call."""
        cdef const Column* column = &self.columns[members[count - 1]]
        cdef const int32_t* entry = self.entry
        cdef const int32_t* cases = column.cases
        cdef int32_t* own
        cdef int32_t* rest
        cdef int64_t at, entries
        cdef int state
        if self.members != count - 1 or memcmp(self.base, members, (count - 1) * sizeof(int)):
            self.set_base(members, count - 1)
        entries = self.entries
        # The missing cells are counted after the last state. A case that the base does not show
        # falls just past a state's counts, and is wiped with the next one's.
        reserve(self.meter, &self.table, ((column.size + 1) * entries + 1) * sizeof(int32_t))
        for state in range(column.size + 1):
            own = self.table + state * entries
            memset(own, 0, (entries + 1) * sizeof(int32_t))
            at = (state + 1) % (column.size + 1)
            for at in range(column.starts[at], column.starts[at + 1]):
                own[entry[cases[at]]] += 1
        rest = self.table + column.mode * entries
        memcpy(rest, self.base_table, entries * sizeof(int32_t))
        for state in range(column.size + 1):
            if state != column.mode:
                own = self.table + state * entries
                for at in range(entries):
                    rest[at] -= own[at]
        spend(self.meter, column.starts[column.size + 1] + 2 * column.size * entries)
        return self.table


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
