# Shared binary trees, also known as binary decision diagrams.
#
# The first leaves are whole numbers: leaf ~k holds k, and the first two are false and true. There
# are no complement edges, so a rare probability is never found as one less its complement.

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t

from credal._budget cimport Meter
from credal._trees cimport Pool, Tree


cdef enum:
    FALSE = -1
    TRUE = -2


cdef enum Operation:
    AND = 1  # One tree may have any whole numbers.
    OR       # So may both, if they are nowhere both other than false.
    NOT      # of the first tree
    PAIR     # Twice the first where the variable `paired` is true, plus the second where it is not.
    WITHOUT  # Those sets of a zero-suppressed tree that do not satisfy a monotone one.


cdef struct Memo:
    int32_t first
    int32_t second
    int32_t operation
    int32_t result


# A split that `combine` is making. It does the false branch, and then the true one.
cdef struct Call:
    Memo memo
    int32_t variable
    bint has_low
    int32_t true_first
    int32_t true_second


# A pair of subtrees that `combine_pruned` has met.
cdef struct Request:
    int32_t first
    int32_t second
    double reach          # roughly, the probability of the paths to it
    int32_t next          # in its variable's list; later, the one that was taken before it
    int32_t result
    int32_t[2] children   # the requests of its branches, if it is split


# A pool in which shared trees are built.
@cython.final
cdef class Workspace:
    cdef Tree tree
    cdef Pool* pool
    cdef Meter* meter
    cdef int32_t whole_leaves
    cdef int32_t paired
    cdef int64_t pause_at  # the work at which `combine` gives up
    cdef Memo* cache
    cdef uint32_t cache_mask
    cdef uint32_t steps    # of the present operation, which the cache grows to hold
    cdef Call* calls
    cdef int32_t* renamed
    # Only for pruned trees, whose other leaves bound a probability given the path to them:
    cdef const double* chances  # of each variable's two branches, at one end and at the other
    cdef bint is_upper
    cdef double* means  # that bound for each split
    cdef int32_t mean_count
    cdef Request* requests
    cdef int32_t* waiting  # for each variable, one more than the first request that splits on it
    cdef int32_t stamp     # tells one call's requests in the cache from another's

    cdef int fit_cache(self, int64_t size) except -1 nogil
    cdef int add(self, int32_t variable, int32_t low, int32_t high, int32_t* node) except -1 nogil
    cdef int combine(self, Operation operation, int32_t first, int32_t second, int32_t* node) except -1 nogil
    cdef int collect(self, int32_t* roots, int64_t count, bint goes_on) except -1 nogil
    cdef int combine_pruned(
        self, Operation operation, int32_t first, int32_t second, double least, int32_t* node
    ) except -1 nogil
    cdef double bound(self, int32_t node) except -1 nogil
    cdef Tree finish(self, int32_t root)


cdef Workspace reopened(Tree tree, int32_t whole_leaves)


cdef inline int32_t variable_of(const Pool* pool, int32_t node) noexcept nogil:
    """A leaf comes after every variable."""
    return INT32_MAX if node < 0 else pool.splits[node].variable
