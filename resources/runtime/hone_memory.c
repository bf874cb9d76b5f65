/* SPDX-License-Identifier: MIT-0 */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* For madvise. */
#endif
#include "hone_memory.h"

#include <stdint.h>
#include <sys/mman.h>

/* A block that fills much of the L2 cache gets huge pages where the system has them. They spare
 * the TLB, and they spread evenly over the cache's sets, which small pages do only by luck. */
enum { HONE_HUGE_PAGE = 2 << 20, HONE_LARGE_BLOCK = 128 << 10 };

static size_t hone_mapped_size(size_t bytes) {
    if (bytes < HONE_LARGE_BLOCK)
        return bytes ? bytes : 1;
    return (bytes + HONE_HUGE_PAGE - 1) / HONE_HUGE_PAGE * HONE_HUGE_PAGE;
}

HONE_API void* hone_allocate(size_t bytes) {
    if (bytes > SIZE_MAX / 2)
        return NULL;
    const size_t size = hone_mapped_size(bytes);
    const size_t slack = size < HONE_HUGE_PAGE ? 0 : HONE_HUGE_PAGE;
    char* const mapping =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (!slack)
        return mapping;

    const size_t lead = (0 - (uintptr_t)mapping) % HONE_HUGE_PAGE;
    if (lead)
        munmap(mapping, lead);
    munmap(mapping + lead + size, slack - lead);
    madvise(mapping + lead, size, MADV_HUGEPAGE);
    return mapping + lead;
}

HONE_API void hone_discard(void* block, size_t bytes) {
    madvise(block, bytes / HONE_HUGE_PAGE * HONE_HUGE_PAGE, MADV_DONTNEED);
}

HONE_API void hone_release(void* block, size_t bytes) {
    if (block)
        munmap(block, hone_mapped_size(bytes));
}
