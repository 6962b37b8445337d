#include "core/defects.h"
#include "tests/unit/support.h"

static struct error error;

/* Runs two sizes on one pipeline, of which the first must work. */
static bool run_after(int first_size, int size, uint64_t *hash)
{
    struct pipeline *pipeline = pipeline_new(1, DEVICE_CPU, &error);
    ck_assert(work_run(pipeline, first_size, hash, &error));
    bool done = work_run(pipeline, size, hash, &error);
    pipeline_free(pipeline);
    return done;
}

static bool earlier_shape_matters(void)
{
    uint64_t fresh = 0, shared = 0;
    ck_assert(run_after(12, 12, &fresh) && run_after(8, 12, &shared));
    return fresh != shared;
}

START_TEST(a_shared_graph_computes_what_a_fresh_one_does)
{
    ck_assert(!earlier_shape_matters());
}
END_TEST

START_TEST(stale_scales_give_a_wrong_image_and_no_error)
{
    ck_assert(defects_select("stale-scales", &error));
    ck_assert(earlier_shape_matters());
}
END_TEST

START_TEST(refreshing_everything_fails_the_weight_check)
{
    uint64_t hash;
    ck_assert(defects_select("refresh-all", &error));
    ck_assert(!run_after(8, 12, &hash));
    ck_assert_str_eq(error.message,
                     "conv2d: the weight has shape (3, 3, 3, 4), but should have (3, 4, 3, 3)");
}
END_TEST

START_TEST(an_unknown_defect_changes_nothing)
{
    ck_assert(defects_select(" refresh-all,,stale-scales ", &error));
    ck_assert(!defects_select("worker-abort,stale", &error));
    ck_assert_str_eq(error.message, "unknown defect \"stale\"");
    for (enum defect defect = 0; defect < DEFECT_COUNT; defect++)
        ck_assert(defect_is_on(defect) == (defect == DEFECT_REFRESH_ALL || defect == DEFECT_STALE_SCALES));
}
END_TEST

void add_graph_tests(TCase *tests)
{
    tcase_add_test(tests, a_shared_graph_computes_what_a_fresh_one_does);
    tcase_add_test(tests, stale_scales_give_a_wrong_image_and_no_error);
    tcase_add_test(tests, refreshing_everything_fails_the_weight_check);
    tcase_add_test(tests, an_unknown_defect_changes_nothing);
}
