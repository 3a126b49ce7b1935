from libc.stdint cimport int32_t, int64_t, uint8_t

from credal.solver._passes cimport Passes
from credal.solver._real cimport real


cdef enum:
    MOST_LANES = 32


# Several functions over one step's axes. Each entry has a run of `width` values, which is
# meaningful only where `is_used`: elsewhere all are zero.
cdef struct Lanes:
    int32_t most        # the widest that there is room for
    int32_t width
    int64_t tables      # where two tables lie, and then scratch space, among the numbers
    uint8_t* is_used    # for both


cdef int lower_expectations(
    Passes* passes, real* numbers, const Lanes* lanes, int32_t number, const uint8_t* is_settled,
    real* results,
) except -1 nogil
