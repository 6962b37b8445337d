#include "core/lifecycle.h"
#include "tests/unit/support.h"

enum { THREADS = 4, SIZE = 8 };

struct runner {
    pthread_t thread;
    struct pipeline *pipeline;
    uint64_t hash;
    bool done;
};

static void *run(void *argument)
{
    struct runner *runner = argument;
    struct error error;
    runner->done = work_run(runner->pipeline, SIZE, &runner->hash, &error);
    allocator_empty_cache(DEVICE_CPU);
    return NULL;
}

START_TEST(threads_that_race_to_compile_get_the_same_bits)
{
    struct error error;
    struct pipeline *pipeline = pipeline_new(1, DEVICE_CPU, &error);
    struct runner runners[THREADS];
    for (int i = 0; i < THREADS; i++) {
        runners[i] = (struct runner){.pipeline = pipeline};
        ck_assert_int_eq(pthread_create(&runners[i].thread, NULL, run, &runners[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(runners[i].thread, NULL);
        ck_assert(runners[i].done);
        ck_assert_uint_eq(runners[i].hash, runners[0].hash);
    }
    pipeline_free(pipeline);
    lifecycle_stop();
    ck_assert_uint_eq(allocator_stats(DEVICE_CPU).in_use, 0);
}
END_TEST

static char worker_name[16];

static void note_name(struct job *job)
{
    (void)job;
    pthread_getname_np(pthread_self(), worker_name, sizeof worker_name);
}

START_TEST(a_stopped_pool_starts_again_with_named_threads)
{
    static struct pool pool = POOL_INITIALIZER("worker", 1);
    for (int round = 0; round < 2; round++) {
        struct error error;
        struct job job = {.run = note_name, .references = 1};
        worker_name[0] = '\0';
        ck_assert_int_eq(pool.started, 0);
        ck_assert(pool_submit(&pool, &job, &error));
        pool_stop(&pool);
        ck_assert(job.done && job.references == 1);
        ck_assert_str_eq(worker_name, "worker");
    }
}
END_TEST

void add_thread_tests(TCase *tests)
{
    tcase_add_test(tests, threads_that_race_to_compile_get_the_same_bits);
    tcase_add_test(tests, a_stopped_pool_starts_again_with_named_threads);
}
