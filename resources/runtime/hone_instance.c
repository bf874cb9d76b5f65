/* SPDX-License-Identifier: MIT-0 */
#include "hone_instance.h"

#include "hone_memory.h"
#include "hone_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct hone_instance {
    const hone_description* kernel;
    hone_call call;
    void* tensors[];
};

static pthread_mutex_t hone_shared_lock = PTHREAD_MUTEX_INITIALIZER;
static hone_pool* hone_shared_pool;
static size_t hone_shared_users;

static hone_pool* hone_join_pool(int threads) {
    pthread_mutex_lock(&hone_shared_lock);
    if (!hone_shared_pool)
        hone_shared_pool = hone_pool_create(threads);
    hone_pool* const pool = hone_shared_pool;
    if (pool)
        ++hone_shared_users;
    pthread_mutex_unlock(&hone_shared_lock);
    return pool;
}

static void hone_leave_pool(void) {
    pthread_mutex_lock(&hone_shared_lock);
    if (--hone_shared_users == 0) {
        hone_pool_destroy(hone_shared_pool);
        hone_shared_pool = NULL;
    }
    pthread_mutex_unlock(&hone_shared_lock);
}

/* Copies the constants that `compute` reads, and borrows those that only `prepare` does. */
static bool hone_take_constants(hone_instance* instance, const void* const* tensors) {
    for (int number = 0; number < instance->kernel->tensor_count; ++number) {
        const hone_tensor tensor = instance->kernel->tensors[number];
        if (!tensor.constant)
            continue;
        if (!tensors[number])
            return false;
        void* const place =
            tensor.kept_bytes ? hone_allocate(tensor.kept_bytes) : (void*)tensors[number];
        if (!place)
            return false;
        if (tensor.kept_bytes)
            memcpy(place, tensors[number], tensor.kept_bytes);
        instance->tensors[number] = place;
    }
    return true;
}

HONE_API hone_instance* hone_open(const hone_description* kernel, const void* const* tensors) {
    hone_instance* const instance =
        calloc(1, sizeof(hone_instance) + (size_t)kernel->tensor_count * sizeof(void*));
    if (!instance)
        return NULL;
    instance->kernel = kernel;
    hone_call* const call = &instance->call;
    call->tensors = instance->tensors;
    call->persistent = hone_allocate(kernel->persistent_bytes);
    call->scratch = hone_allocate(kernel->scratch_bytes);
    call->parallel = hone_pool_run;
    call->pool = hone_join_pool(kernel->threads);
    if (!call->persistent || !call->scratch || !call->pool ||
        !hone_take_constants(instance, tensors)) {
        hone_close(instance);
        return NULL;
    }
    kernel->prepare(call);
    hone_discard(call->persistent, kernel->spent_bytes);
    return instance;
}

HONE_API int hone_compute(hone_instance* instance, const void* const* tensors) {
    if (!instance)
        return 1;
    for (int number = 0; number < instance->kernel->tensor_count; ++number) {
        if (instance->kernel->tensors[number].constant)
            continue;
        if (!tensors[number])
            return 1;
        /* Other threads read this list, and a store would take it out of their caches. */
        if (instance->tensors[number] != tensors[number])
            instance->tensors[number] = (void*)tensors[number];
    }
    instance->kernel->compute(&instance->call);
    return 0;
}

HONE_API void hone_close(hone_instance* instance) {
    if (!instance)
        return;
    const hone_description* const kernel = instance->kernel;
    for (int number = 0; number < kernel->tensor_count; ++number)
        if (kernel->tensors[number].kept_bytes)
            hone_release(instance->tensors[number], kernel->tensors[number].kept_bytes);
    hone_release(instance->call.persistent, kernel->persistent_bytes);
    hone_release(instance->call.scratch, kernel->scratch_bytes);
    if (instance->call.pool)
        hone_leave_pool();
    free(instance);
}
