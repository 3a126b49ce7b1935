"""Limits of time and memory, and the one routine through which every pool grows."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memset

from credal.errors import LimitExceeded


cdef extern from "_platform.h" nogil:
    double credal_now()
    int64_t credal_atomic_add(int64_t* total, int64_t amount)
    void* credal_resize(void* block, size_t old, size_t size, bint wants_map, size_t* mapped)
    void credal_free(void* block, size_t mapped)
    void credal_prefer_huge_pages(void* block, size_t size)
    void credal_watch_range()
    bint credal_left_range()


cdef int64_t WORK_BETWEEN_CHECKS = 50_000
cdef double SECONDS_BETWEEN_SIGNALS = 0.05
cdef int64_t SMALLEST_MAPPING = 1 << 14
cdef int64_t TIGHT_LIMIT = 1 << 28
cdef int64_t LARGEST_BLOCK = <int64_t>1 << 60


class OutOfTime(LimitExceeded):
    """The time limit was reached."""


class OutOfMemory(LimitExceeded):
    """The memory limit was reached."""


@cython.final
@cython.no_gc_clear
cdef class Budget:
    """Seconds and bytes for one call. The clock starts now."""

    def __cinit__(self, double seconds=INFINITY, double memory=INFINITY):
        self.limits.deadline = now() + seconds
        self.limits.memory_limit = <int64_t>memory if memory < 2.0 ** 62 else INT64_MAX
        self.meter.limits = &self.limits
        self.meter.next_signals = now() + SECONDS_BETWEEN_SIGNALS
        self.meter.next_check = WORK_BETWEEN_CHECKS

    def fork(self):
        """The same limits, for another thread."""
        cdef Budget forked = Budget()
        forked.parent = self
        forked.meter.limits = self.meter.limits
        return forked

    def check(self):
        """Raise if the time is up."""
        check(&self.meter)

    def stop(self):
        """End the time now, for every thread."""
        self.meter.limits.stopped = True

    def claim(self, int64_t size):
        """Count memory that Python objects hold. A negative size gives it back."""
        charge(self.meter.limits, size)

    @property
    def work(self):
        return self.meter.work

    @property
    def seconds_left(self):
        return self.meter.limits.deadline - now()

    @property
    def memory_limit(self):
        return self.meter.limits.memory_limit

    @property
    def memory_used(self):
        return self.meter.limits.memory_used

    @property
    def memory_left(self):
        return self.meter.limits.memory_limit - self.meter.limits.memory_used


@cython.final
@cython.no_gc_clear
cdef class Arena:
    def __cinit__(self, Budget budget not None):
        self.budget = budget
        self.meter = &budget.meter

    def __dealloc__(self):
        cdef int64_t index
        for index in range(self.count):
            release(self.meter, self.blocks[index])
        release(self.meter, self.blocks)

    cdef void* take(self, int64_t count, size_t item_size) except NULL nogil:
        cdef void* block = NULL
        reserve(self.meter, &self.blocks, (self.count + 1) * sizeof(void*))
        regrow(self.meter, &block, max(1, min(count, LARGEST_BLOCK // <int64_t>item_size)) * item_size)
        self.blocks[self.count] = block
        self.count += 1
        return block

    cdef void* zeros(self, int64_t count, size_t item_size) except NULL nogil:
        return memset(self.take(count, item_size), 0, count * item_size)


cdef double now() noexcept nogil:
    return credal_now()


cdef int check(Meter* meter) except -1 nogil:
    cdef double time = now()
    meter.next_check = meter.work + WORK_BETWEEN_CHECKS
    if time > meter.limits.deadline or meter.limits.stopped:
        with gil:
            raise OutOfTime("the time limit was reached")
    if time > meter.next_signals:
        meter.next_signals = time + SECONDS_BETWEEN_SIGNALS
        with gil:
            PyErr_CheckSignals()
    return 0


cdef int charge(Limits* limits, int64_t size) except -1 nogil:
    if credal_atomic_add(&limits.memory_used, size) > limits.memory_limit and size > 0:
        credal_atomic_add(&limits.memory_used, -size)
        with gil:
            raise OutOfMemory("the memory limit was reached")
    return 0


cdef int regrow(Meter* meter, void** block, size_t size) except -1 nogil:
    cdef int64_t old = capacity(block[0])
    cdef int64_t room = meter.limits.memory_limit - meter.limits.memory_used
    cdef int64_t added = min(size, <size_t>LARGEST_BLOCK) - old
    cdef char* start = NULL if block[0] == NULL else <char*>block[0] - BLOCK_HEADER
    cdef size_t mapped = 0 if start == NULL else (<size_t*>start)[1]
    cdef bint is_tight = meter.limits.memory_limit < TIGHT_LIMIT
    cdef char* grown
    # Growth by half keeps appending linear; near the limit it takes only part of what is left.
    added = max(added, min(old // 2 + 64, room // 4))
    charge(meter.limits, added)
    grown = <char*>credal_resize(
        start, old + BLOCK_HEADER, old + added + BLOCK_HEADER + MOAT,
        old + added > max(SMALLEST_MAPPING, meter.limits.memory_limit // (1024 if is_tight else 64)), &mapped,
    )
    if grown == NULL:
        charge(meter.limits, -added)
        with gil:
            raise OutOfMemory("the machine has no more memory to give")
    # All of it: advice for only a part would split the mapping, which then cannot grow.
    credal_prefer_huge_pages(grown, old + added + BLOCK_HEADER + MOAT)
    (<size_t*>grown)[0], (<size_t*>grown)[1] = old + added, mapped
    block[0] = grown + BLOCK_HEADER
    return 0


cdef void release(Meter* meter, void* block) noexcept nogil:
    if block != NULL:
        credal_atomic_add(&meter.limits.memory_used, -<int64_t>capacity(block))
        credal_free(<char*>block - BLOCK_HEADER, (<size_t*>(<char*>block - BLOCK_HEADER))[1])


def watch_range():
    """Start watching this thread for a result too small or too large for a double."""
    credal_watch_range()


def left_range():
    """Whether there has been one since."""
    return credal_left_range()
