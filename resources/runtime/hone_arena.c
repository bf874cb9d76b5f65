/* SPDX-License-Identifier: MIT-0 */
#include "hone_arena.h"

enum { HONE_ARENA_ALIGNMENT = 64 };

struct hone_arena {
    hone_call call;
    void* tensors[];
};

/* Were `to` not volatile, a compiler could make this a call of memcpy. */
static void hone_copy(volatile unsigned char* to, const unsigned char* from, size_t bytes) {
    for (size_t at = 0; at < bytes; ++at)
        to[at] = from[at];
}

HONE_API hone_arena* hone_arena_open(const hone_layout* kernel, void* memory, size_t bytes,
                                     const void* const* constants) {
    if (!memory || bytes < kernel->arena_bytes)
        return NULL;
    unsigned char* const start =
        (unsigned char*)memory + (0 - (uintptr_t)memory) % HONE_ARENA_ALIGNMENT;
    hone_arena* const arena = (void*)start;
    for (int number = 0; number < kernel->tensor_count; ++number) {
        const hone_slot* const slot = &kernel->tensors[number];
        if (!slot->constant)
            continue;
        const void* const given = *constants++;
        if (!given)
            return NULL;
        hone_copy(start + slot->offset, given, slot->copied_bytes);
        arena->tensors[number] = slot->copied_bytes ? start + slot->offset : (void*)given;
    }
    arena->call.tensors = arena->tensors;
    arena->call.persistent = start + kernel->persistent_offset;
    arena->call.scratch = start + kernel->scratch_offset;
    kernel->prepare(&arena->call);
    return arena;
}

HONE_API int hone_arena_compute(const hone_layout* kernel, hone_arena* arena,
                                const void* const* others) {
    if (!arena)
        return 1;
    for (int number = 0; number < kernel->tensor_count; ++number) {
        if (kernel->tensors[number].constant)
            continue;
        arena->tensors[number] = (void*)*others++;
        if (!arena->tensors[number])
            return 1;
    }
    kernel->compute(&arena->call);
    return 0;
}
