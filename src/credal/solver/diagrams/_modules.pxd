cimport cython
from libc.stdint cimport int32_t

from credal._budget cimport Arena, Budget


cdef struct Gate:
    int32_t threshold
    int32_t first     # of its inputs in `literals`; the next gate's `first` ends them
    int32_t negation  # an earlier gate that is its negation, or -1


# A part of a circuit, in which only variables are negated. A literal is a gate's number, or
# else the complement of twice a variable's, plus one if that is negated.
@cython.final
cdef class Module:
    cdef Arena arena
    cdef readonly Budget budget
    cdef readonly int32_t node  # in the circuit; or -1 if this is the top, whose outputs are cells
    cdef readonly list inputs   # the circuit's node of each variable
    cdef readonly list outputs
    cdef readonly int32_t gate_count
    cdef Gate* gates
    cdef int32_t* literals
