/* How two environments differ. */
#include "compare/environment.h"
#include "tests/unit/unit.h"

static struct environment *environment_of(const char *version, const char *cpu, const char *const *packages)
{
    struct environment *made = NEW(environment, .python = version, .version = version, .cpu = cpu);
    for (; *packages; packages += 2)
        list_add(&made->packages, NEW(package, packages[0], packages[1]));
    return made;
}

START_TEST(changes_come_in_the_order_of_what_they_say)
{
    AUTO_OBJECT struct environment *before =
        environment_of("3.9.1", "Xeon", WORDS("gone", "1", "same", "2", "numpy", "1.23"));
    AUTO_OBJECT struct environment *after =
        environment_of("3.12.0", "EPYC", WORDS("come", "4", "same", "2", "numpy", "2.1"));
    AUTO(environment_changes) changes = environment_compare(before, after);
    static const char *const expected[] = {
        "Python was 3.9.1, and is now 3.12.0", "the CPU was Xeon, and is now EPYC",
        "numpy was 1.23, and is now 2.1", "gone was 1, and is now not installed",
        "come was not installed, and is now 4"};
    ck_assert_uint_eq(changes.count, COUNT_OF(expected));
    for (size_t i = 0; i < changes.count; i++) {
        g_autofree char *said = environment_change_describe(changes.items[i]);
        ck_assert_str_eq(said, expected[i]);
        ck_assert(changes.items[i]->package == (i >= 2));
    }
}
END_TEST

START_TEST(another_spelling_and_what_was_not_recorded_are_no_change)
{
    AUTO_OBJECT struct environment *before =
        environment_of("3.9.1", NULL, WORDS("PyYAML", "6", "zope.interface", "7"));
    AUTO_OBJECT struct environment *after =
        environment_of("3.9.1", "EPYC", WORDS("zope_interface", "7", "pyyaml", "6"));
    ck_assert_uint_eq(environment_compare(before, after).count, 0);
    ck_assert_uint_eq(environment_compare(NULL, after).count, 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, changes_come_in_the_order_of_what_they_say);
    tcase_add_test(tests, another_spelling_and_what_was_not_recorded_are_no_change);
}
