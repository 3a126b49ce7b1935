cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from credal._budget cimport Arena, Meter
from credal.solver.elimination._bucket_tree cimport BucketTree, Schedule
from credal.solver.numerics._real cimport Wide, real
from credal.solver.numerics._tables cimport Numbers


# Ordinary variable elimination for one member, and its derivative.
cdef struct Tables:
    const Schedule* schedule
    Meter* meter
    double* member
    uint8_t* is_stale     # for each step: its table is not that of `member`
    uint8_t* is_maximised  # for each node, if any is: its greatest term is taken, not the sum
    int64_t* slopes_at    # for each step, where the objective's derivative by its table lies
    Numbers numbers       # the tables, then the derivatives


cdef class Elimination:
    cdef Tables tables
    cdef Arena arena
    cdef BucketTree plan

    cdef int load(self, const double[::1] member) except -1
    cdef int evaluate(self) except -1 nogil
    cdef Wide joint(self, int64_t cell) noexcept nogil
    cdef Wide total(self) noexcept nogil
    cdef Wide value(self, const double* values) noexcept nogil
    cdef object posterior(self)


cdef int compute_all(void* tables, real* numbers, bint is_retry) except -1 nogil
cdef int compute(Tables* tables, real* numbers, int32_t number) except -1 nogil
cdef int32_t next_leaf(Tables* tables, real* numbers, int64_t* visited) except -2 nogil
cdef int pass_down(Tables* tables, real* numbers, int32_t number, bint to_first) except -1 nogil
