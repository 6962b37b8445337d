/* Fails each allocation and thread start of a first call in turn: once, and from then on. */
#include <string.h>

#include "core/lifecycle.h"
#include "core/scheduler.h"
#include "tests/unit/support.h"

enum { SIZE = 4 };

static bool attempt(struct pipeline **pipeline, uint64_t *hash, struct error *error)
{
    if (!*pipeline)
        *pipeline = pipeline_new(1, DEVICE_CPU, error);
    return *pipeline && work_run(*pipeline, SIZE, hash, error);
}

/* Returns whether there was an nth allocation to fail. */
static bool fail_and_recover(long nth, bool lasting, uint64_t expected)
{
    struct pipeline *pipeline = NULL;
    struct error error = {0};
    uint64_t hash = 0;
    long live = faults_live_allocations();
    faults_arm(nth, lasting);
    bool done = attempt(&pipeline, &hash, &error);
    pool_drain(&scheduler_pool);
    bool failed = faults_disarm();

    bool clean = !done && failed && (error.kind == ERROR_MEMORY || strstr(error.message, "start new thread"));
    done = clean ? attempt(&pipeline, &hash, &error) : done;
    pipeline_free(pipeline);
    lifecycle_stop();
    long leaked = faults_live_allocations() - live;
    ck_assert_msg(done, "allocation %ld: %s", nth, error.message);
    ck_assert_msg(hash == expected, "allocation %ld: wrong result", nth);
    ck_assert_msg(leaked == 0, "allocation %ld: %ld leaked", nth, leaked);
    return failed;
}

START_TEST(every_failure_is_reported_leaks_nothing_and_leaves_no_damage)
{
    struct pipeline *pipeline = NULL;
    struct error error;
    uint64_t expected = 0;
    ck_assert(attempt(&pipeline, &expected, &error));
    pipeline_free(pipeline);
    lifecycle_stop();

    long nth = 0;
    while (fail_and_recover(nth, _i, expected))
        nth++;
    ck_assert_int_gt(nth, 200);
}
END_TEST

void add_sweep_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_failure_is_reported_leaks_nothing_and_leaves_no_damage, 0, 2);
}
