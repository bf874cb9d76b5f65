/* SPDX-License-Identifier: MIT-0 */
/* The state of a kernel that was exported for Vulkan. The states that were given no device share
 * one, which is opened with the first of them and closed with the last. Drivers do not survive a
 * fork: their threads are gone, and Mesa crashes even with a new device. So in the child of a
 * process that had a state, nothing here calls Vulkan. */
#ifndef HONE_STATE_H
#define HONE_STATE_H

#include "hone_pass.h"
#include "hone_refusal.h"

typedef enum hone_use { HONE_INPUT, HONE_CONSTANT, HONE_OUTPUT, HONE_OWN } hone_use;

typedef struct hone_storage {
    hone_use use;
    size_t bytes;
    const void* values; /* The contents of a table; else NULL. */
} hone_storage;

/* The most that any dispatch asks of a device. */
typedef struct hone_needs {
    uint32_t shared_bytes;
    uint32_t invocations;
    uint32_t workgroup[3];
    uint32_t grid[3];
    uint32_t bindings;
    uint32_t buffer_bytes;
    uint32_t preserved_widths;
    bool float64;
    bool int64;
    bool subgroup_arithmetic;
    bool long_loops; /* Software drivers may silently cut long loops short. */
} hone_needs;

typedef struct hone_shaders {
    const char* tuned_device;
    hone_needs needs;
    uint32_t buffer_count;
    const hone_storage* buffers; /* The tensors come first, in declared order. */
    uint32_t creation_count;
    uint32_t run_count;
    const hone_dispatch* dispatches; /* Those of creation, then those of a run. */
} hone_shaders;

typedef struct hone_state hone_state;

/* `device` may be NULL. Of `tensors`, only the constants are read. NULL on failure. */
HONE_API hone_state* hone_state_open(const hone_shaders* shaders, const hone_device* device,
                                     const void* const* tensors);

/* Copies the inputs to the device, runs, and copies the outputs back. hone_check_tensors has passed
 * `tensors`. Returns what _run does. */
HONE_API int hone_state_run(hone_state* state, const void* const* tensors);

/* Reads the places of inputs and outputs. NULL on failure. */
HONE_API hone_binding* hone_state_bind(const hone_state* state, const hone_place* tensors);
/* Accepts NULL. */
HONE_API void hone_state_unbind(hone_binding* binding);

/* Accepts NULL. */
HONE_API void hone_state_close(hone_state* state);

#endif
