# Passes over a module's shared tree, whose variables are independent.

cimport cython
from libc.stdint cimport int32_t, uint8_t

from credal._budget cimport Arena, Meter
from credal._trees cimport Pool, Tree
from credal.solver.numerics._real cimport Wide, absolute, less, minus


# Where in its range a variable is. To the passes, FREE means that each split may take either end.
cdef enum:
    LOW = 0
    HIGH = 1
    CENTRE = 2
    FREE = 2


# The probabilities of false and of true. Either may be too small to be one less the other.
cdef struct Chance:
    Wide no
    Wide yes


# What is known of an event or a module.
cdef struct Range:
    Chance[2] outer   # no member is beyond these
    Chance[3] inner   # at the ends that some member attains, and at the centre
    int32_t user      # the module that it is a variable of, or -1
    uint8_t[3] sides  # where it is when its user is at each of those


@cython.final
cdef class Ranges:
    cdef Arena arena
    cdef Range* of
    cdef int32_t count
    cdef Range* at(self, Py_ssize_t node) except NULL


@cython.final
cdef class Passes:
    cdef Tree tree
    cdef Ranges ranges
    cdef Meter* meter
    cdef const Pool* pool
    cdef readonly int32_t node
    cdef readonly int32_t count  # of variables
    cdef int32_t* inputs         # their nodes
    cdef Chance* ends            # two for each variable: what the next pass may choose between
    cdef Wide* leaves            # what `backward` starts from
    cdef Wide* masses            # what `forward` ends with, for each leaf
    # For each end of each variable: what splits gain by taking it, and the least that they lose.
    cdef Wide* gains
    cdef Wide* prices
    cdef bint is_wide
    cdef void* numbers           # `ends`, in the numbers that the passes run on
    cdef void* values
    cdef void* reach

    cdef int use_outer(self, const uint8_t* sides) except -1 nogil
    cdef int use_inner(self, const uint8_t* sides) except -1 nogil
    cdef int backward(self, Wide* root) except -1 nogil
    cdef int forward(self, bint is_priced) except -1 nogil
    cdef void rest(self) noexcept nogil


cdef inline Wide width_of(const Chance* ends) noexcept nogil:
    """The distance between two ends, from the smaller numbers, which have more digits."""
    if less(ends[1].yes, ends[0].no):
        return absolute(minus(ends[1].yes, ends[0].yes))
    return absolute(minus(ends[0].no, ends[1].no))
