cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from credal._budget cimport Arena, Meter
from credal.learning.structure._counting cimport MAX_MEMBERS, Counter


cpdef enum Criterion:
    LIKELIHOOD
    BIC
    BDEU


# The child, and then its parents.
cdef struct Family:
    int members[MAX_MEMBERS]
    int count
    int64_t entries
    uint64_t key  # the sum of its members' random words, so their order does not matter


cdef struct Slot:
    uint64_t key  # zero if the slot is free
    double score


@cython.final
cdef class Scores:
    cdef Counter counter
    cdef Arena arena
    cdef Meter* meter
    cdef Criterion criterion
    cdef double equivalent_sample_size
    cdef int64_t max_entries
    cdef const uint8_t[:, ::1] required  # by child and parent
    cdef double* n_log_n
    cdef uint64_t* words
    cdef int32_t* margin
    cdef Slot* slots
    cdef int64_t mask
    cdef int64_t used
    cdef void start(self, Family* family, int child) noexcept nogil
    cdef void join(self, Family* family, int parent) noexcept nogil
    cdef void without(self, const Family* family, int member, Family* rest) noexcept nogil
    cdef int score(self, const Family* family, double* score) except -1 nogil
    cdef int may_gain(self, const Family* family) except -1 nogil
    cdef int evaluate(self, const Family* family, double* score) except -1 nogil
    cdef int gain_of(
        self, const Family* family, const int32_t* table, int member, double* gain
    ) except -1 nogil
    cdef double of_table(self, const int32_t* table, int64_t entries, int size) noexcept nogil
    cdef bint hides_cases(self, const Family* family) noexcept nogil
    cdef Slot* find(self, uint64_t key) noexcept nogil
    cdef int keep(self, uint64_t key, double score) except -1 nogil
