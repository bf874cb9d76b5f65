/* SPDX-License-Identifier: MIT-0 */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* For clock_gettime. */
#endif
#include "hone_state.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct hone_state {
    const hone_shaders* shaders;
    unsigned claim;
    hone_gpu* gpu; /* The shared one, or `borrowed`. */
    hone_gpu borrowed;
    hone_pass* run;
    hone_binding* copying; /* To inputs and outputs of its own, made by the first hone_state_run. */
    hone_buffer buffers[];
};

/* Held for all work on a queue, which Vulkan does not let threads share. */
static pthread_mutex_t hone_queue_lock = PTHREAD_MUTEX_INITIALIZER;
static hone_gpu hone_shared_gpu;
static size_t hone_gpu_users;
static atomic_size_t hone_states; /* Includes states being opened or closed. */
static bool hone_driver_is_lost;

static void hone_after_fork(void) {
    hone_driver_is_lost = hone_states > 0;
}

/* The C library drops the handler when this library is unloaded. */
static void hone_watch_forks(void) {
    pthread_atfork(NULL, NULL, hone_after_fork);
}

static bool hone_within_limits(const hone_needs* needs, const VkPhysicalDeviceLimits* limits) {
    for (int axis = 0; axis < 3; ++axis)
        if (needs->workgroup[axis] > limits->maxComputeWorkGroupSize[axis] ||
            needs->grid[axis] > limits->maxComputeWorkGroupCount[axis])
            return false;
    return needs->shared_bytes <= limits->maxComputeSharedMemorySize &&
           needs->invocations <= limits->maxComputeWorkGroupInvocations &&
           needs->bindings <= limits->maxPerStageDescriptorStorageBuffers &&
           needs->buffer_bytes <= limits->maxStorageBufferRange;
}

/* Scores a device: 0 if it cannot run the shaders, and otherwise higher for a better one. */
static int hone_merit(const hone_gpu* gpu, VkPhysicalDevice device, const hone_shaders* shaders) {
    VkPhysicalDeviceSubgroupProperties subgroup = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &subgroup};
    gpu->vkGetPhysicalDeviceProperties2(device, &all);
    VkPhysicalDeviceFeatures features;
    gpu->vkGetPhysicalDeviceFeatures(device, &features);
    const bool adds = (subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
                      (subgroup.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT);
    const hone_needs* const needs = &shaders->needs;
    if (!hone_within_limits(needs, &all.properties.limits) ||
        (needs->float64 && !features.shaderFloat64) || (needs->int64 && !features.shaderInt64) ||
        (needs->subgroup_arithmetic && !adds))
        return 0;
    const bool tuned = strcmp(all.properties.deviceName, shaders->tuned_device) == 0;
    /* The tuned device needs no float controls that it lacks: the kernel was checked without
       them. */
    if (!tuned && (needs->preserved_widths & ~hone_gpu_preserved_widths(gpu, device)))
        return 0;
    if (all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        return tuned || !needs->long_loops ? 1 : 0;
    return tuned ? 4 : all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 3 : 2;
}

static VkResult hone_open_best_device(hone_gpu* gpu, const hone_shaders* shaders) {
    HONE_TRY(hone_gpu_start(gpu, NULL));
    VkPhysicalDevice devices[HONE_MOST_DEVICES];
    const uint32_t count = hone_gpu_list(gpu, devices);
    VkPhysicalDevice best = VK_NULL_HANDLE;
    int most = 0;
    for (uint32_t number = 0; number < count; ++number) {
        const int merit = hone_merit(gpu, devices[number], shaders);
        if (merit > most) {
            best = devices[number];
            most = merit;
        }
    }
    return best ? hone_gpu_open(gpu, best) : VK_ERROR_FEATURE_NOT_PRESENT;
}

static VkResult hone_attach(hone_state* state, const hone_device* device) {
    state->gpu = device ? &state->borrowed : &hone_shared_gpu;
    if (device)
        HONE_TRY(hone_gpu_borrow(state->gpu, device));
    else if (hone_gpu_users++ == 0)
        HONE_TRY(hone_open_best_device(state->gpu, state->shaders));
    return hone_merit(state->gpu, state->gpu->handles.physical_device, state->shaders) > 0
               ? VK_SUCCESS
               : VK_ERROR_FEATURE_NOT_PRESENT;
}

static bool hone_is_per_call(hone_storage storage) {
    return storage.use == HONE_INPUT || storage.use == HONE_OUTPUT;
}

/* Without `tensors`, the inputs and outputs are the state's own. */
static VkResult hone_bind_buffers(const hone_state* state, const hone_pass* pass,
                                  const hone_place* tensors, hone_binding** binding) {
    const hone_shaders* const shaders = state->shaders;
    VkDescriptorBufferInfo* const buffers = calloc(shaders->buffer_count, sizeof *buffers);
    if (!buffers)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t number = 0; number < shaders->buffer_count; ++number) {
        const hone_storage storage = shaders->buffers[number];
        const hone_place place = tensors && hone_is_per_call(storage)
                                     ? tensors[number]
                                     : (hone_place){state->buffers[number].buffer, 0};
        buffers[number] =
            (VkDescriptorBufferInfo){place.buffer, place.offset, HONE_WHOLE_WORDS(storage.bytes)};
    }
    const VkResult result = hone_pass_bind(pass, buffers, binding);
    free(buffers);
    if (result != VK_SUCCESS) {
        hone_pass_unbind(*binding);
        *binding = NULL;
    }
    return result;
}

static double hone_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Runs one call, in as many submissions as keep each of them short. */
static VkResult hone_submit(const hone_gpu* gpu, hone_pass* pass, const hone_binding* binding) {
    for (hone_part part = hone_pass_next(pass, 1, (hone_part){0}); part.count;
         part = hone_pass_next(pass, 1, part)) {
        HONE_TRY(hone_gpu_begin(gpu));
        hone_pass_record_part(binding, part, gpu->commands);
        const double start = hone_seconds();
        HONE_TRY(hone_gpu_finish(gpu));
        hone_pass_learn(pass, part, hone_seconds() - start);
    }
    return VK_SUCCESS;
}

static VkResult hone_run_creation(const hone_state* state) {
    hone_pass* pass = NULL;
    hone_binding* binding = NULL;
    VkResult result = hone_pass_create(state->gpu, state->shaders->dispatches,
                                       state->shaders->creation_count, &pass);
    if (result == VK_SUCCESS)
        result = hone_bind_buffers(state, pass, NULL, &binding);
    if (result == VK_SUCCESS)
        result = hone_submit(state->gpu, pass, binding);
    hone_pass_unbind(binding);
    hone_pass_destroy(pass);
    return result;
}

static VkResult hone_fill_state(hone_state* state, const void* const* tensors) {
    const hone_shaders* const shaders = state->shaders;
    for (uint32_t number = 0; number < shaders->buffer_count; ++number) {
        const hone_storage storage = shaders->buffers[number];
        if (hone_is_per_call(storage))
            continue;
        if (storage.use == HONE_CONSTANT && !tensors[number])
            return VK_ERROR_INITIALIZATION_FAILED;
        HONE_TRY(hone_gpu_allocate(state->gpu, storage.bytes, &state->buffers[number]));
        const void* const values = storage.use == HONE_CONSTANT ? tensors[number] : storage.values;
        if (values)
            HONE_TRY(hone_gpu_upload(state->gpu, (hone_place){state->buffers[number].buffer, 0},
                                     values, storage.bytes));
    }
    HONE_TRY(hone_run_creation(state));
    return hone_pass_create(state->gpu, shaders->dispatches + shaders->creation_count,
                            shaders->run_count, &state->run);
}

static void hone_free_state(hone_state* state) {
    hone_pass_unbind(state->copying);
    hone_pass_destroy(state->run);
    for (uint32_t number = 0; number < state->shaders->buffer_count; ++number)
        hone_gpu_release(state->gpu, &state->buffers[number]);
    if (state->gpu != &hone_shared_gpu || --hone_gpu_users == 0)
        hone_gpu_close(state->gpu);
    free(state);
}

HONE_API hone_state* hone_state_open(const hone_shaders* shaders, const hone_device* device,
                                     const void* const* tensors) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, hone_watch_forks);
    if (hone_driver_is_lost)
        return NULL;
    hone_state* state = calloc(1, sizeof(hone_state) + shaders->buffer_count * sizeof(hone_buffer));
    if (!state)
        return NULL;
    state->shaders = shaders;
    ++hone_states;
    pthread_mutex_lock(&hone_queue_lock);
    if (hone_attach(state, device) != VK_SUCCESS || hone_fill_state(state, tensors) != VK_SUCCESS) {
        hone_free_state(state);
        state = NULL;
    }
    pthread_mutex_unlock(&hone_queue_lock);
    if (!state)
        --hone_states;
    return state;
}

static VkResult hone_prepare_copying(hone_state* state) {
    for (uint32_t number = 0; number < state->shaders->buffer_count; ++number) {
        const hone_storage storage = state->shaders->buffers[number];
        if (!hone_is_per_call(storage))
            continue;
        hone_gpu_release(state->gpu, &state->buffers[number]); /* Of an attempt that failed. */
        HONE_TRY(hone_gpu_allocate(state->gpu, storage.bytes, &state->buffers[number]));
    }
    return hone_bind_buffers(state, state->run, NULL, &state->copying);
}

static VkResult hone_copy_tensors(hone_state* state, hone_use use, const void* const* tensors) {
    for (uint32_t number = 0; number < state->shaders->buffer_count; ++number) {
        const hone_storage storage = state->shaders->buffers[number];
        const hone_place place = {state->buffers[number].buffer, 0};
        if (storage.use != use)
            continue;
        HONE_TRY(use == HONE_INPUT
                     ? hone_gpu_upload(state->gpu, place, tensors[number], storage.bytes)
                     : hone_gpu_download(state->gpu, (void*)tensors[number], place, storage.bytes));
    }
    return VK_SUCCESS;
}

HONE_API int hone_state_run(hone_state* state, const void* const* tensors) {
    if (!state)
        return HONE_FAILED;
    if (hone_driver_is_lost)
        return HONE_INHERITED;
    if (!hone_claim(&state->claim, 1))
        return HONE_BUSY;
    pthread_mutex_lock(&hone_queue_lock);
    const bool done = (state->copying || hone_prepare_copying(state) == VK_SUCCESS) &&
                      hone_copy_tensors(state, HONE_INPUT, tensors) == VK_SUCCESS &&
                      hone_submit(state->gpu, state->run, state->copying) == VK_SUCCESS &&
                      hone_copy_tensors(state, HONE_OUTPUT, tensors) == VK_SUCCESS;
    pthread_mutex_unlock(&hone_queue_lock);
    hone_unclaim(&state->claim);
    return done ? HONE_DONE : HONE_FAILED;
}

/* Whether the tensor `number` overlaps no output but itself. */
static bool hone_lies_apart(const hone_shaders* shaders, const hone_place* tensors,
                            uint32_t number) {
    for (uint32_t other = 0; other < shaders->buffer_count; ++other)
        if (other != number && shaders->buffers[other].use == HONE_OUTPUT &&
            tensors[other].buffer == tensors[number].buffer &&
            hone_overlap(tensors[other].offset, shaders->buffers[other].bytes,
                         tensors[number].offset, shaders->buffers[number].bytes))
            return false;
    return true;
}

HONE_API hone_binding* hone_state_bind(const hone_state* state, const hone_place* tensors) {
    if (!state || state->gpu != &state->borrowed || hone_driver_is_lost)
        return NULL;
    VkPhysicalDeviceProperties properties;
    state->gpu->vkGetPhysicalDeviceProperties(state->gpu->handles.physical_device, &properties);
    for (uint32_t number = 0; number < state->shaders->buffer_count; ++number)
        if (hone_is_per_call(state->shaders->buffers[number]) &&
            (!tensors[number].buffer || tensors[number].offset % 32 != 0 ||
             tensors[number].offset % properties.limits.minStorageBufferOffsetAlignment != 0 ||
             !hone_lies_apart(state->shaders, tensors, number)))
            return NULL;
    hone_binding* binding = NULL;
    hone_bind_buffers(state, state->run, tensors, &binding);
    return binding;
}

HONE_API void hone_state_unbind(hone_binding* binding) {
    if (!hone_driver_is_lost)
        hone_pass_unbind(binding);
}

HONE_API void hone_state_close(hone_state* state) {
    if (!state || hone_driver_is_lost)
        return;
    pthread_mutex_lock(&hone_queue_lock);
    hone_free_state(state);
    pthread_mutex_unlock(&hone_queue_lock);
    --hone_states;
}
