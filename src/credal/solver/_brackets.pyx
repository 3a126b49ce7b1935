"""Loops over a ledger's brackets. They are short, and in NumPy took much of a small query's time."""

from libc.math cimport NAN
from libc.stdint cimport uint8_t

from credal.solver._real cimport boxed, widened

import numpy as np


def improvements(const double[::1] offered, const double[::1] inner, double smallest_gain):
    """The offered values that are lower by more than a share, by position."""
    cdef Py_ssize_t at
    cdef dict found = {}
    for at in range(inner.shape[0]):
        if offered[at] < inner[at] - smallest_gain * abs(inner[at]):
            found[at] = boxed(widened(offered[at]))
    return found


def widest_gap(
    const double[::1] outer, const double[::1] inner, const uint8_t[::1] among, const uint8_t[::1] covered
):
    """The position of the widest bracket among some, unless it is covered; or -1."""
    cdef Py_ssize_t at, best = -1
    cdef double widest = -1
    for at in range(inner.shape[0]):
        if among[at] and (covered is None or not covered[at]) and abs(inner[at] - outer[at]) > widest:
            best, widest = at, abs(inner[at] - outer[at])
    return best


def state_bounds(
    const double[::1] outer, const double[::1] inner, bint is_closed, bint has_members, double exactness
):
    """The four ends of each state, a line for each end; their gap; and whether they are exact.

    Each state's outer bounds are narrowed by what the others leave.
    """
    cdef Py_ssize_t at, count = outer.shape[0] // 2
    cdef double[:, ::1] ends = np.empty((4, count))
    cdef double lower, upper, low, high, least = 0, most = 0, gap = 0, noise = (count + 2) * 2.0 ** -52
    cdef bint is_exact = has_members
    for at in range(count):
        least += outer[at]
        most -= outer[count + at]
    for at in range(count):
        low, high = inner[at] + 0.0, 0.0 - inner[count + at]
        lower = max(outer[at] + 0.0, (1 - most - noise * most) - outer[count + at])
        upper = min(0.0 - outer[count + at], outer[at] + (1 - least + noise))
        if has_members:
            lower, upper = low if is_closed else min(lower, low), high if is_closed else max(upper, high)
            gap = max(gap, low - lower, upper - high)
            is_exact &= low - lower <= exactness * low and upper - high <= exactness * upper
        else:
            low = high = NAN
            gap = max(gap, upper - lower)
        ends[0, at], ends[1, at], ends[2, at], ends[3, at] = lower, low, high, upper
    return ends.base, gap, is_exact
