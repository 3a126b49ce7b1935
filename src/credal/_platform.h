/* The few things that Cython has no portable word for. */
#ifndef CREDAL_PLATFORM_H
#define CREDAL_PLATFORM_H

#include <fenv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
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

/* malloc keeps what each thread frees, which can be more than a tight limit allows. A block that is
   mapped goes back to the system at once. `mapped` is its size if it is, and else zero. */
static inline void *credal_resize(void *block, size_t old, size_t size, int wants_map, size_t *mapped) {
#ifdef MREMAP_MAYMOVE
    if (*mapped || wants_map) {
        void *grown = *mapped ? mremap(block, *mapped, size, MREMAP_MAYMOVE)
                              : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (grown == MAP_FAILED) return NULL;
        if (block && !*mapped) {
            memcpy(grown, block, old);
            free(block);
        }
        *mapped = size;
        return grown;
    }
#endif
    return realloc(block, size);
}

static inline void credal_free(void *block, size_t mapped) {
    if (mapped) munmap(block, mapped);
    else free(block);
}

/* Touching a large table page by page costs more than computing it. */
static inline void credal_prefer_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    if (size >= (size_t)1 << 22) madvise((void *)((uintptr_t)block & ~(uintptr_t)4095), size, MADV_HUGEPAGE);
#endif
}

static inline int credal_count_bits(uint32_t word) { return __builtin_popcount(word); }
static inline int credal_lowest_bit(uint32_t word) { return __builtin_ctz(word); }

static inline void credal_prefetch(const void *address) { __builtin_prefetch(address); }

/* The processor remembers, for each thread, whether a result left the range of a double. */
static inline void credal_watch_range(void) { feclearexcept(FE_UNDERFLOW | FE_OVERFLOW); }
static inline int credal_left_range(void) { return fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) != 0; }
static inline void credal_mark_out_of_range(void) { feraiseexcept(FE_UNDERFLOW); }

#endif
