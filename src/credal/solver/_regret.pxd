from libc.stdint cimport int32_t, int64_t, uint8_t

from credal.solver._lanes cimport Lanes
from credal.solver._passes cimport Passes
from credal.solver._real cimport Wide, real


cdef struct Request:
    int32_t row  # within its node
    int32_t option


# What a bounding pass found out about a free row.
cdef struct Verdict:
    int32_t best    # the option of its point in `member`; for intervals, the entry between its ends
    int32_t rival   # the option that may do most better
    Wide loss       # how much of the distance from the member's value to the bound is this row's


cdef struct Regret:
    Lanes lanes
    Verdict* verdicts     # for each row
    Request* requests     # for lanes
    uint8_t* is_settled   # for each step
    int64_t prices        # where two numbers for each option lie, among the numbers
    Wide worth_lanes      # a row that loses less than this gets none
    Wide price_of_work    # nor does one that loses less than its lanes would cost
    double* path_work     # for each step: of one lane, from there to the root
    # Results
    Wide payments         # what the rows add to the root's BOUND table
    Wide turnover         # the sum of their sizes, which says how far rounding can reach
    Wide loss


cdef int bound_pass(Passes* passes, real* numbers, Regret* regret) except -1 nogil
