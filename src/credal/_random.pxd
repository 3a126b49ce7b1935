# Steele, Lea and Flood's SplitMix64. Its whole state is one word, so a kernel keeps it in a register.

from libc.stdint cimport uint64_t


cdef inline uint64_t next_word(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t word = state[0]
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL
    return word ^ (word >> 31)


cdef inline double next_uniform(uint64_t* state) noexcept nogil:
    """In [0, 1)."""
    return <long long>(next_word(state) >> 11) * 2.0 ** -53
