#include <stdlib.h>

#include "core/lifecycle.h"
#include "tests/unit/support.h"

static void start(void)
{
    struct error error;
    ck_assert(lifecycle_start(&error));
}

int main(void)
{
    TCase *tests = tcase_create("runtime");
    tcase_set_timeout(tests, 600);
    tcase_add_checked_fixture(tests, start, lifecycle_stop);
    add_allocator_tests(tests);
    add_shape_tests(tests);
    add_graph_tests(tests);
    add_thread_tests(tests);
    add_sweep_tests(tests);

    Suite *suite = suite_create("runtime");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
