"""Limits of time and memory, and the one routine through which every pool grows."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t
from libc.stdlib cimport free, realloc

from credal.errors import LimitExceeded


cdef extern from "_platform.h" nogil:
    double credal_now()
    int64_t credal_atomic_add(int64_t* total, int64_t amount)
    void credal_watch_range()
    bint credal_left_range()


cdef int64_t WORK_BETWEEN_CHECKS = 50_000
cdef double SECONDS_BETWEEN_SIGNALS = 0.05


class OutOfTime(LimitExceeded):
    """The time limit was reached."""


class OutOfMemory(LimitExceeded):
    """The memory limit was reached."""


cdef class Budget:
    """Seconds and bytes for one call. The clock starts now."""

    def __cinit__(self, double seconds=INFINITY, double memory=INFINITY):
        self.meter.deadline = now() + seconds
        self.meter.next_signals = now() + SECONDS_BETWEEN_SIGNALS
        self.meter.memory_limit = <int64_t>memory if memory < 2.0 ** 62 else INT64_MAX
        self.meter.countdown = WORK_BETWEEN_CHECKS

    def check(self):
        """Raise if the time is up."""
        check(&self.meter)

    @property
    def memory_used(self):
        return self.meter.memory_used

    @property
    def memory_left(self):
        return self.meter.memory_limit - self.meter.memory_used


cdef double now() noexcept nogil:
    return credal_now()


cdef int check(Meter* meter) except -1 nogil:
    cdef double time = now()
    meter.countdown = WORK_BETWEEN_CHECKS
    if time > meter.deadline or meter.stopped:
        with gil:
            raise OutOfTime("the time limit was reached")
    if time > meter.next_signals:
        meter.next_signals = time + SECONDS_BETWEEN_SIGNALS
        with gil:
            PyErr_CheckSignals()
    return 0


cdef int regrow(Meter* meter, void** block, size_t size) except -1 nogil:
    cdef int64_t old = capacity(block[0])
    cdef int64_t room = meter.memory_limit - meter.memory_used
    cdef int64_t added
    cdef char* grown
    if size > <size_t>2 ** 60 or <int64_t>size - old > room:
        with gil:
            raise OutOfMemory("the memory limit was reached")
    # Growth by half keeps appending linear; near the limit it takes only part of what is left.
    added = max(<int64_t>size - old, min(old // 2 + 64, room // 4))
    grown = <char*>realloc(
        NULL if block[0] == NULL else <char*>block[0] - BLOCK_HEADER, old + added + BLOCK_HEADER
    )
    if grown == NULL:
        with gil:
            raise OutOfMemory("the machine has no more memory to give")
    (<size_t*>grown)[0] = old + added
    block[0] = grown + BLOCK_HEADER
    meter.memory_peak = max(meter.memory_peak, credal_atomic_add(&meter.memory_used, added))
    return 0


cdef void release(Meter* meter, void* block) noexcept nogil:
    if block != NULL:
        credal_atomic_add(&meter.memory_used, -<int64_t>capacity(block))
        free(<char*>block - BLOCK_HEADER)


def watch_range():
    """Start watching this thread for a result too small or too large for a double."""
    credal_watch_range()


def left_range():
    """Whether there has been one since."""
    return credal_left_range()
