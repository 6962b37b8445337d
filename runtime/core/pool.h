/* Native worker threads over a first-in, first-out queue. They start with the first job. */
#ifndef REFERENCE_POOL_H
#define REFERENCE_POOL_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/error.h"

#define POOL_MAX_THREADS 2

/* Embedded in what it works on, so that queueing never allocates. */
struct job {
    void (*run)(struct job *job);
    void (*destroy)(struct job *job); /* called if the pool's reference turns out to be the last */
    atomic_int references;
    bool done, awaited; /* guarded by the pool's lock */
    struct job *next;
};

struct pool {
    const char *name;
    int size;
    pthread_mutex_t gate; /* held to keep new jobs out */
    pthread_mutex_t lock;
    pthread_cond_t work, progress;
    struct job *head, *tail;
    unsigned long submitted, retired;
    int draining; /* threads in pool_drain */
    int started;
    bool stopping;
    pthread_t threads[POOL_MAX_THREADS];
};

#define POOL_INITIALIZER(thread_name, threads)                                                               \
    {                                                                                                        \
        .name = (thread_name), .size = (threads), .gate = PTHREAD_MUTEX_INITIALIZER,                         \
        .lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER,                                 \
        .progress = PTHREAD_COND_INITIALIZER,                                                                \
    }

/* The pool holds a reference to the job until it is done. Fails only if a thread cannot start. */
bool pool_submit(struct pool *pool, struct job *job, struct error *error);

bool pool_is_done(struct pool *pool, const struct job *job);
void pool_wait(struct pool *pool, struct job *job);

/* Waits for as many jobs as have been submitted so far. */
void pool_drain(struct pool *pool);

/* Finishes the queue and joins the threads. A later job starts them again. */
void pool_stop(struct pool *pool);

void pool_before_fork(struct pool *pool);
void pool_after_fork(struct pool *pool, bool in_child);

#endif
