"""Counting the rows of coded columns."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t

import math

import numpy as np


def histogram(columns, shape):
    """How many rows have each combination of codes. A row with a negative code does not count."""
    if math.prod(shape) > INT32_MAX:
        raise MemoryError("the table of counts is too large")
    counts = np.zeros(math.prod(shape), np.int64)
    cdef int64_t[::1] table = counts
    cdef const int32_t[::1] codes
    cdef Py_ssize_t row, rows = len(columns[0])
    cdef uint32_t[::1] entries = np.zeros(rows, np.uint32)
    cdef uint32_t size, entry, skipped = 1U << 31
    for codes, size in zip(columns, shape, strict=True):
        if codes.shape[0] != rows:
            raise ValueError("the columns differ in length")
        for row in range(rows):  # the sign bit sticks, with no branch, so that this is vectorised
            entry = entries[row]
            entries[row] = (entry * size + codes[row]) | ((entry | <uint32_t>codes[row]) & skipped)
    for row in range(rows):
        if entries[row] < table.shape[0]:
            table[entries[row]] += 1
    return counts
