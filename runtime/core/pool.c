#include "core/pool.h"

static struct job *take_job(struct pool *pool)
{
    while (!pool->head && !pool->stopping)
        pthread_cond_wait(&pool->work, &pool->lock);
    struct job *job = pool->head;
    if (job)
        pool->head = job->next;
    return job;
}

/* The reference goes under the lock: whoever sees the job done knows that the pool has let go. */
static void retire_job(struct pool *pool, struct job *job)
{
    bool awaited = job->awaited;
    job->done = true;
    if (atomic_fetch_sub(&job->references, 1) == 1) {
        pthread_mutex_unlock(&pool->lock);
        job->destroy(job);
        pthread_mutex_lock(&pool->lock);
    }
    pool->retired++;
    if (awaited || pool->draining)
        pthread_cond_broadcast(&pool->progress);
}

static void *pool_work(void *argument)
{
    struct pool *pool = argument;
    (void)pthread_setname_np(pthread_self(), pool->name);
    pthread_mutex_lock(&pool->lock);
    for (struct job *job; (job = take_job(pool));) {
        pthread_mutex_unlock(&pool->lock);
        job->run(job);
        pthread_mutex_lock(&pool->lock);
        retire_job(pool, job);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool start_threads(struct pool *pool, struct error *error)
{
    for (; pool->started < pool->size; pool->started++) {
        int code = pthread_create(&pool->threads[pool->started], NULL, pool_work, pool);
        if (code != 0)
            return error_set(error, ERROR_RUNTIME, "can't start new thread %s (error %d)", pool->name, code);
    }
    return true;
}

bool pool_submit(struct pool *pool, struct job *job, struct error *error)
{
    pthread_mutex_lock(&pool->gate);
    bool running = start_threads(pool, error);
    if (running) {
        atomic_fetch_add(&job->references, 1);
        job->next = NULL;
        pthread_mutex_lock(&pool->lock);
        *(pool->head ? &pool->tail->next : &pool->head) = job;
        pool->tail = job;
        pool->submitted++;
        pthread_mutex_unlock(&pool->lock);
        pthread_cond_signal(&pool->work);
    }
    pthread_mutex_unlock(&pool->gate);
    return running;
}

bool pool_is_done(struct pool *pool, const struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    bool done = job->done;
    pthread_mutex_unlock(&pool->lock);
    return done;
}

void pool_wait(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    job->awaited = true;
    while (!job->done)
        pthread_cond_wait(&pool->progress, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_drain(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->draining++;
    for (unsigned long goal = pool->submitted; pool->retired < goal;)
        pthread_cond_wait(&pool->progress, &pool->lock);
    pool->draining--;
    pthread_mutex_unlock(&pool->lock);
}

static void set_stopping(struct pool *pool, bool stopping)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = stopping;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->gate);
    set_stopping(pool, true);
    while (pool->started > 0)
        pthread_join(pool->threads[--pool->started], NULL);
    set_stopping(pool, false);
    pthread_mutex_unlock(&pool->gate);
}

/* The child gets no workers, so it must not inherit half-done work. */
void pool_before_fork(struct pool *pool)
{
    pthread_mutex_lock(&pool->gate);
    pool_drain(pool);
    pthread_mutex_lock(&pool->lock);
}

void pool_after_fork(struct pool *pool, bool in_child)
{
    if (in_child) {
        /* The copies still count the parent's threads as waiters. */
        pthread_cond_init(&pool->work, NULL);
        pthread_cond_init(&pool->progress, NULL);
        pool->started = 0;
        pool->draining = 0;
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&pool->gate);
}
