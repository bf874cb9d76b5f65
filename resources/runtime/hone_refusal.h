/* SPDX-License-Identifier: MIT-0 */
/* How every runtime refuses a call that could give a wrong result. It needs no C library. */
#ifndef HONE_REFUSAL_H
#define HONE_REFUSAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What _run returns. Exported headers and classes give these numbers, so they never change. */
enum { HONE_DONE, HONE_FAILED, HONE_OVERLAPPING, HONE_BUSY, HONE_INHERITED };

/* What a call does to the caller's memory at one tensor. */
typedef struct hone_access {
    size_t bytes; /* 0 for a constant that the state has copied or repacked. */
    bool written;
} hone_access;

static inline bool hone_overlap(uint64_t a, size_t a_bytes, uint64_t b, size_t b_bytes) {
    return a - b < b_bytes || b - a < a_bytes;
}

/* HONE_FAILED if a tensor is NULL, and HONE_OVERLAPPING if an output overlaps another tensor.
 * Unrolled for a constant table, it is a few comparisons. */
static inline int hone_check_tensors(const hone_access* accesses, const void* const* tensors,
                                     int count) {
#pragma GCC unroll 8
    for (int one = 0; one < count; ++one)
        if (accesses[one].bytes && !tensors[one])
            return HONE_FAILED;
#pragma GCC unroll 8
    for (int one = 0; one < count; ++one)
#pragma GCC unroll 8
        for (int other = 0; other < count; ++other)
            if (accesses[one].written && other != one && accesses[other].bytes &&
                hone_overlap((uintptr_t)tensors[one], accesses[one].bytes,
                             (uintptr_t)tensors[other], accesses[other].bytes))
                return HONE_OVERLAPPING;
    return HONE_DONE;
}

/* Takes a state for one call, unless another call has it. `claim` starts at 0. `process` is not 0,
 * and changes with each fork, so the claim of a thread that a fork left behind does not count. */
static inline bool hone_claim(unsigned* claim, unsigned process) {
#if __GCC_ATOMIC_INT_LOCK_FREE == 2
    return __atomic_exchange_n(claim, process, __ATOMIC_ACQUIRE) != process;
#else /* A Cortex-M0 cannot exchange. An interrupt between these two ends its call before ours. */
    const unsigned before = __atomic_load_n(claim, __ATOMIC_ACQUIRE);
    __atomic_store_n(claim, process, __ATOMIC_SEQ_CST);
    return before != process;
#endif
}

static inline void hone_unclaim(unsigned* claim) {
    __atomic_store_n(claim, 0, __ATOMIC_RELEASE);
}

#endif
