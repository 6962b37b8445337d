#include "finding/expectation.h"

static const struct member expectation_members[] = {
    MEMBER(expectation, kind, OPTIONAL),   MEMBER(expectation, culprit, OPTIONAL),
    MEMBER(expectation, module, OPTIONAL), MEMBER(expectation, title, OPTIONAL),
    MEMBER(expectation, keys, UNSTORED),
};
DEFINE_SHAPE(expectation);

static bool culprit_is(const struct frame *culprit, const char *wanted)
{
    const char *function = frame_function(culprit);
    g_autofree char *bare = function_bare_name(function), *tail = g_strdup_printf("::%s", wanted);
    return text_equals(function, wanted) || text_equals(bare, wanted) || g_str_has_suffix(bare, tail) ||
           g_str_has_suffix(function, tail) || strstr(frame_module(culprit), wanted);
}

bool expectation_is_met(const struct expectation *expectation, const struct finding *finding)
{
    return (!expectation->kind.count || strings_contain(&expectation->kind, finding->kind->name)) &&
           (!expectation->culprit || culprit_is(finding->culprit, expectation->culprit)) &&
           (!expectation->module || strstr(frame_module(finding->culprit), expectation->module)) &&
           (!expectation->title || strstr(finding->title, expectation->title));
}

bool expectations_hold(const struct expectations *list, const struct finding *finding)
{
    list_foreach (expectation, *list)
        if (expectation_is_met(expectation, finding))
            return true;
    return false;
}
