# Bucket elimination on affine forms, over a box of parameters.
#
# A parameter is a mixture of some points, and its *coordinates* are their weights. One of them is
# what the others leave. Each other is an *axis*, and is at `centre + radius * t` for a t in [-1, 1].
#
# A form is a value, a slope for each axis, and a bound on the error of that affine function.
# A message is held only up to a positive factor, which may be any function of the parameters.

cimport cython
from libc.stdint cimport int32_t

from credal._budget cimport Arena, Meter
from credal.solver.elimination._bucket_tree cimport BucketTree, Schedule, Step


cdef enum:
    VALUE = 0
    ERROR = 1
    SPREAD = 2  # the most by which the truth can differ from the value
    SLOPES = 3


cdef struct Parameter:
    int32_t first       # axis
    int32_t axes
    int32_t states
    int32_t first_form  # of its entries
    double least        # the range of the sum of its axes
    double most
    double* points      # one for each axis, and then that of the last coordinate


@cython.final
cdef class AffineForms:
    cdef Arena arena
    cdef Meter* meter
    cdef BucketTree plan
    cdef const Schedule* schedule
    cdef Parameter* parameters
    cdef int32_t parameter_count
    cdef int32_t axes
    cdef int32_t width       # of a form
    cdef double* whole       # the box of all members: each axis' lower end, and then each upper
    cdef double* centre
    cdef double* radius
    cdef double* entries     # the forms of the parameters' entries, and last that of one
    cdef double* one
    cdef double* forms       # of all steps
    cdef int32_t* sources    # for each cell of a leaf, its form in `entries`, or -1 if it is constant
    cdef double* weights     # for each step and axis, the size of its slopes
    cdef double* scratch
    cdef double* added       # for each cell: its error, less what its inputs' errors add linearly
    cdef double* scales      # for each step, what it was multiplied by; negated if errors were in its total
    cdef double* adjoints
    # The form of the logarithm of all the factors that were taken out, if the root is no ratio
    cdef double* factor
    cdef double* root
    cdef double* blame       # for each axis, roughly how much of the error it causes

    cdef int enter_leaf(self, const Step* step, dict rows) except -1
    cdef int evaluate(self, const double* box) except -1 nogil
    cdef void write_entries(self, const Parameter* own, const double* box) noexcept nogil
    cdef double error_of(self, const double* values, double level) noexcept nogil
    cdef void copy_leaf(self, int32_t number) noexcept nogil
    cdef void blame_inputs(self, const Step* step, double error) noexcept nogil
    cdef void send(self, int32_t number) noexcept nogil
