/* SPDX-License-Identifier: MIT-0 */
/* Finds by name the kernels that Hone exported with system-lib, and that were linked statically
 * into the calling program or library. The linker builds the table, so nothing runs at start-up,
 * and none of this needs the C library.
 *
 * A linker takes from an archive only what is asked for. Ask for an export by including its header
 * in any one source, with -Wl,-u,KERNEL_entry, or by linking it through its CMake or .pc file. */
#ifndef HONE_SYSTEM_LIB_H
#define HONE_SYSTEM_LIB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hone_system_tensor {
    const char* name;
    const char* type; /* As in the workload: "f32", "bf16", "u4" and so on. */
    size_t bytes;
    int rank;
    const size_t* shape;
} hone_system_tensor;

/* The functions are those of the kernel's own header, with lists in place of its tensors. */
typedef struct hone_system_entry {
    const char* name;
    size_t arena_bytes; /* 0 if it allocates for itself, and ignores the arena. */
    int constant_count;
    int input_count;
    int output_count;
    const hone_system_tensor* tensors; /* The constants, then the inputs, then the outputs. */
    void* (*create)(void* arena, size_t arena_bytes, const void* const* constants);
    int (*run)(void* state, const void* const* inputs, void* const* outputs);
    void (*destroy)(void* state);
} hone_system_entry;

/* The ends of the section hone_kernels_1, whose number is the version of these types. */
extern const hone_system_entry* const hone_system_first[] __asm__("__start_hone_kernels_1")
    __attribute__((weak, visibility("hidden")));
extern const hone_system_entry* const hone_system_end[] __asm__("__stop_hone_kernels_1")
    __attribute__((weak, visibility("hidden")));

static inline size_t hone_system_count(void) {
    return ((size_t)hone_system_end - (size_t)hone_system_first) / sizeof(void*);
}

/* Entries are in no particular order. NULL if `index` is hone_system_count() or more. */
static inline const hone_system_entry* hone_system_at(size_t index) {
    return index < hone_system_count() ? hone_system_first[index] : NULL;
}

/* NULL if there is no such kernel. */
static inline const hone_system_entry* hone_system_find(const char* name) {
    for (size_t index = 0; name && index < hone_system_count(); ++index) {
        const char* const own = hone_system_first[index]->name;
        size_t at = 0;
        while (own[at] && own[at] == name[at])
            ++at;
        if (own[at] == name[at])
            return hone_system_first[index];
    }
    return NULL;
}

#ifdef __cplusplus
}
#endif

#endif
