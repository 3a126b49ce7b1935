from libc.stdint cimport int64_t


# The limits of one call, shared by all its threads.
cdef struct Meter:
    double deadline       # on the clock of now()
    double next_signals   # when to let Python handle Ctrl-C again
    int64_t memory_limit
    int64_t memory_used
    int64_t memory_peak
    int64_t countdown     # work left until the clock is read again
    bint stopped


cdef class Budget:
    cdef Meter meter


cdef double now() noexcept nogil
cdef int check(Meter* meter) except -1 nogil
cdef int regrow(Meter* meter, void** block, size_t size) except -1 nogil
cdef void release(Meter* meter, void* block) noexcept nogil


cdef enum:
    BLOCK_HEADER = 16  # each block is preceded by its size


cdef inline size_t capacity(const void* block) noexcept nogil:
    return 0 if block == NULL else (<const size_t*>(<const char*>block - BLOCK_HEADER))[0]


cdef inline int reserve(Meter* meter, void* address, size_t size) except -1 nogil:
    """Make the block whose pointer is at `address` hold `size` bytes. It may move."""
    if size > capacity((<void**>address)[0]):
        regrow(meter, <void**>address, size)
    return 0


cdef inline int spend(Meter* meter, int64_t work) except -1 nogil:
    """Count work, in units of a few nanoseconds, and raise once a limit is passed."""
    meter.countdown -= work
    if meter.countdown < 0:
        check(meter)
    return 0
