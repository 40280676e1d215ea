/* A caller here waits only for tasks that have begun, never for a thread to be scheduled. Pools
 * that meet at a barrier lose a time slice at each one on a busy machine (docs/performance.md). */
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Longer than the serial gaps inside an iteration: waking a sleeper costs about as much. */
#define SPIN_SECONDS 1e-3

struct thread_pool {
    atomic_size_t unclaimed;
    atomic_size_t finished;
    atomic_int next_worker;
    atomic_int sleepers;
    atomic_bool closing;
    size_t count;
    task_function function;
    void *context;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    cpu_set_t cores;
    int helpers;
    pthread_t threads[];
};

/* A successful claim proves that its run is still open, so the run's fields are safe to read. */
static void work(thread_pool *pool, int worker)
{
    size_t left = atomic_load(&pool->unclaimed);
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1)) continue;
        pool->function(pool->context, pool->count - left, worker);
        atomic_fetch_add(&pool->finished, 1);
        left = atomic_load(&pool->unclaimed);
    }
}

static bool idle(thread_pool *pool)
{
    return atomic_load(&pool->unclaimed) == 0 && !atomic_load(&pool->closing);
}

static void await_work(thread_pool *pool)
{
    const double deadline = clock_seconds() + SPIN_SECONDS;
    while (idle(pool) && clock_seconds() < deadline)
        sched_yield();
    if (!idle(pool)) return;
    pthread_mutex_lock(&pool->mutex);
    atomic_fetch_add(&pool->sleepers, 1);
    while (idle(pool))
        pthread_cond_wait(&pool->wake, &pool->mutex);
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->mutex);
}

static void wake_sleepers(thread_pool *pool)
{
    if (atomic_load(&pool->sleepers) == 0) return;
    pthread_mutex_lock(&pool->mutex);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->mutex);
}

static void *helper_main(void *argument)
{
    thread_pool *pool = argument;
    const int worker = atomic_fetch_add(&pool->next_worker, 1) + 1;
    sched_setaffinity(0, sizeof pool->cores, &pool->cores);
    while (!atomic_load(&pool->closing)) {
        work(pool, worker);
        await_work(pool);
    }
    return NULL;
}

int available_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

thread_pool *pool_create(int threads)
{
    cpu_set_t cores;
    if (threads == 1 || sched_getaffinity(0, sizeof cores, &cores) != 0) return NULL;
    thread_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (!pool) return NULL;
    pool->cores = cores;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);

    /* Linux may queue a new thread behind its creator for milliseconds. Start it elsewhere. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CPU_CLR(MAX(sched_getcpu(), 0), &cores);
    if (CPU_COUNT(&cores) > 0) pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    while (pool->helpers < threads - 1 &&
           pthread_create(&pool->threads[pool->helpers], &attributes, helper_main, pool) == 0)
        pool->helpers++;
    pthread_attr_destroy(&attributes);
    return pool;
}

void pool_destroy(thread_pool *pool)
{
    if (!pool) return;
    atomic_store(&pool->closing, true);
    wake_sleepers(pool);
    for (int i = 0; i < pool->helpers; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

int pool_size(const thread_pool *pool)
{
    return pool ? pool->helpers + 1 : 1;
}

void pool_run(thread_pool *pool, size_t count, task_function function, void *context)
{
    if (pool_size(pool) == 1 || count < 2) {
        for (size_t task = 0; task < count; task++)
            function(context, task, 0);
        return;
    }
    pool->count = count;
    pool->function = function;
    pool->context = context;
    atomic_store(&pool->finished, 0);
    atomic_store(&pool->unclaimed, count);
    wake_sleepers(pool);
    work(pool, 0);
    while (atomic_load(&pool->finished) < count)
        sched_yield();
}
