/* SPDX-License-Identifier: MIT-0 */
/* How generated code is called. A kernel's object file has no undefined symbols but the C
 * library's memory functions, and defines two hone_entry functions: SYMBOL_prepare, called once,
 * which reads the constants and fills `persistent`, and SYMBOL_compute, called for each run. */
#ifndef HONE_KERNEL_H
#define HONE_KERNEL_H

#include <stdint.h>

/* `thread` is below the kernel's thread count, and no two running tasks of a call share it. */
typedef void (*hone_task)(void* closure, int64_t task, int64_t thread);

/* Runs tasks 0 to count - 1 and returns when all are done. Never called from inside a task. */
typedef void (*hone_parallel)(void* pool, hone_task task, void* closure, int64_t count);

typedef struct hone_call {
    void* const* tensors; /* Every in, const and out tensor, together in declared order. */
    void* persistent;     /* 64-byte aligned; kept from prepare on. */
    void* scratch;        /* 64-byte aligned; holds nothing between calls. */
    hone_parallel parallel;
    void* pool;
} hone_call;

typedef void (*hone_entry)(const hone_call* call);

#endif
