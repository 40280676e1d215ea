/* A pool that runs numbered tasks. It lives for one job, so a forked child starts clean.
 *
 * Results must not depend on the thread count: cut work by the problem's size, give each output
 * one task, and use `worker` only to choose scratch memory. */
#pragma once

#include "base/common.h"

typedef struct thread_pool thread_pool;
typedef void (*task_function)(void *context, size_t task, int worker);

/* The cores that this process may use. */
int available_cores(void);

/* NULL is a valid pool of one thread, and is also what a system that refuses threads yields. */
thread_pool *pool_create(int threads);
void pool_destroy(thread_pool *pool);
int pool_size(const thread_pool *pool);

/* Runs tasks 0 to count - 1, the caller among the workers, and returns when all are done. */
void pool_run(thread_pool *pool, size_t count, task_function function, void *context);
