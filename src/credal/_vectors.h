/* Four doubles at a time, in the widest instructions that the processor has. */
#ifndef CREDAL_VECTORS_H
#define CREDAL_VECTORS_H

#include <stdint.h>

/* A hot function is compiled twice, and the loader picks one. Cython has no syntax for attributes,
   so this rides on the return type; on the variable that Cython declares with it, it is ignored. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define credal_hot_int __attribute__((flatten, target_clones("avx2", "default"))) int
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized" /* of a vector that is set in halves */
#else
#define credal_hot_int int
#endif

typedef double credal_quad __attribute__((vector_size(32), aligned(8)));
typedef int64_t credal_mask __attribute__((vector_size(32), aligned(8)));

#define credal_quad_of(x) ((x) - (credal_quad){0})
#define credal_quad_plus(a, b) ((a) + (b))
#define credal_quad_times(a, b) ((a) * (b))
#define credal_quad_least(a, b) \
    ((credal_quad)((((a) < (b)) & (credal_mask)(a)) | (~((a) < (b)) & (credal_mask)(b))))

#endif
