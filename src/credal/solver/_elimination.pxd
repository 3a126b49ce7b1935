cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from credal._budget cimport Arena, Meter
from credal.solver._plan cimport Plan, Schedule
from credal.solver._real cimport Wide, real


# Ordinary variable elimination for one member, and its derivative.
cdef struct Tables:
    const Schedule* schedule
    Meter* meter
    double* member
    uint8_t* is_stale     # for each step: its table is not that of `member`
    int64_t* slopes_at    # for each step, where the objective's derivative by its table lies
    int64_t size
    void* numbers         # the tables, then the derivatives
    bint is_wide


cdef class Elimination:
    cdef Tables tables
    cdef Arena arena
    cdef Plan plan

    cdef int load(self, const double[::1] member) except -1
    cdef int allocate(self, bint is_wide) except -1 nogil
    cdef int evaluate(self) except -1 nogil
    cdef Wide joint(self, int64_t cell) noexcept nogil
    cdef Wide total(self) noexcept nogil
    cdef Wide value(self, const double* values) noexcept nogil
    cdef object posterior(self)


cdef int compute(Tables* tables, real* numbers, int32_t number) except -1 nogil
cdef int pass_down(Tables* tables, real* numbers, int32_t number, bint to_first) except -1 nogil
