/* The few things that Cython has no portable word for. */
#ifndef CREDAL_PLATFORM_H
#define CREDAL_PLATFORM_H

#include <fenv.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

static inline double credal_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int64_t credal_atomic_add(int64_t *total, int64_t amount) {
    return __atomic_add_fetch(total, amount, __ATOMIC_RELAXED);
}

/* Touching a large table page by page costs more than computing it. */
static inline void credal_prefer_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    if (size >= (size_t)1 << 22) madvise((void *)((uintptr_t)block & ~(uintptr_t)4095), size, MADV_HUGEPAGE);
#endif
}

static inline int credal_count_bits(uint32_t word) { return __builtin_popcount(word); }
static inline int credal_lowest_bit(uint32_t word) { return __builtin_ctz(word); }

/* The processor remembers, for each thread, whether a result left the range of a double. */
static inline void credal_watch_range(void) { feclearexcept(FE_UNDERFLOW | FE_OVERFLOW); }
static inline int credal_left_range(void) { return fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) != 0; }
static inline void credal_mark_out_of_range(void) { feraiseexcept(FE_UNDERFLOW); }

#endif
