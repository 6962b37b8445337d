#include "detect/draft.h"
#include "tests/unit/unit.h"
#include "triage/path.h"

/* From the innermost. The interpreter is between the last two. */
static struct trace decorated_call(int first)
{
    static const char *const names[] = {"convert", "copy", "copy_all", "dispatch", "read", NULL, "decorator"};
    struct trace trace = {0};
    for (int at = first; at < (int)COUNT_OF(names); at++)
        list_add(&trace.frames, names[at]
                                    ? NEW(frame, "lib.so", names[at], .offset = at, .origin = MODULE_LIBRARY)
                                    : NEW(frame, "python", "PyObject_Call", .origin = MODULE_INTERPRETER));
    return trace;
}

static const char *last_detail(const struct finding *finding, const char *label)
{
    const struct detail *last = finding->details.items[finding->details.count - 1];
    ck_assert_str_eq(last->label, label);
    return last->text;
}

START_TEST(function_that_a_decorator_calls_is_listed)
{
    AUTO(trace) call = decorated_call(0);
    AUTO_OBJECT struct finding *finding = draft_new(KIND_CRASH, &call, 0);
    path_describe(finding);
    ck_assert_str_eq(last_detail(finding, "beneath"), "copy_all, dispatch, read, decorator");
}

START_TEST(lost_object_lists_the_calls_that_led_to_its_maker)
{
    AUTO(trace) call = decorated_call(0), outermost = decorated_call(6);
    AUTO_OBJECT struct finding *finding = draft_new(KIND_LEAK, &outermost, 0);
    finding->leak = NEW(leak, .resource = RESOURCE_MEMORY);
    draft_add_stack(finding, &call, ALLOCATION_TITLE);
    path_describe(finding);
    ck_assert_str_eq(last_detail(finding, "made beneath"), "copy, copy_all, read");
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, function_that_a_decorator_calls_is_listed);
    tcase_add_test(tests, lost_object_lists_the_calls_that_led_to_its_maker);
}
