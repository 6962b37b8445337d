#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/files.h"

static char root[] = "/tmp/gilroy-unit-XXXXXX";

static void enter_new_folder(void)
{
    char *folder = path_join(root, "XXXXXX");
    ck_assert_int_eq(chdir(mkdtemp(folder)), 0);
    free(folder);
}

void unit_write(const char *path, const char *text)
{
    struct error err;
    char *folder = path_folder(path);
    ck_assert_msg(folder_make(folder, &err) && file_write(path, text, strlen(text), &err), "%s", err.message);
    free(folder);
}

int main(int argc, char **argv)
{
    if (argc < 1 || !mkdtemp(root))
        return EXIT_FAILURE;
    Suite *suite = suite_create(path_name(argv[0]));
    TCase *tests = tcase_create("unit");
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, enter_new_folder, NULL);
    unit_add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    folder_remove(root);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
