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
    return text_equals(function, wanted) || text_equals(frame_name(culprit), wanted) ||
           text_equals(bare, wanted) || g_str_has_suffix(bare, tail) || g_str_has_suffix(function, tail) ||
           strstr(frame_module(culprit), wanted);
}

static bool blames(const struct expectation *expectation, const struct frame *frame)
{
    return (!expectation->culprit || culprit_is(frame, expectation->culprit)) &&
           (!expectation->module || strstr(frame_module(frame), expectation->module));
}

/* A count that fell far enough answers to the crash that followed. */
static bool is_also_crash(const struct finding *finding)
{
    return finding_is(finding, KIND_REFCOUNT) && finding->signal;
}

/* A race also answers to what its findings were before it had a name: each kind, harm and place. */
static bool has_kind(const struct expectation *expectation, const struct finding *finding)
{
    list_foreach (kind, expectation->kind)
        if (text_equals(kind, finding->kind->name) ||
            (is_also_crash(finding) && text_equals(kind, finding_kinds[KIND_CRASH].name)) ||
            (finding->race && strings_contain(&finding->race->kinds, kind)))
            return true;
    return !expectation->kind.count;
}

/* Each was a finding of its own before they were grouped. A crash that wanders is only met in its places. */
static bool answers_to_places(const struct finding *finding)
{
    return finding->race || is_also_crash(finding) ||
           !(finding->wanders || finding_is(finding, KIND_DEADLOCK));
}

static bool has_culprit(const struct expectation *expectation, const struct finding *finding)
{
    bool found = blames(expectation, finding->culprit);
    if (!answers_to_places(finding))
        return found;
    for (size_t i = 0; finding->race && i < finding->race->accesses.count; i++) {
        struct frame access = race_access_frame(finding->race->accesses.items[i]);
        found |= blames(expectation, &access);
    }
    list_foreach (place, finding->places)
        found |= blames(expectation,
                        &(struct frame){place->module ? place->module : "", .function = place->function});
    return found;
}

/* Whether it would be in the title if these frames went by their symbols, as they once did. */
static bool has_title_by_symbols(const char *part, const char *title, const struct frames *frames)
{
    list_foreach (frame, *frames) {
        g_autofree char *symbol = frame_symbol(frame);
        for (const char *at = title; frame->name && *frame->name && (at = strstr(at, frame->name)); at++) {
            g_autofree char *old =
                g_strdup_printf("%.*s%s%s", (int)(at - title), title, symbol, at + strlen(frame->name));
            if (strstr(old, part))
                return true;
        }
    }
    return false;
}

static bool has_title(const char *part, const struct finding *finding)
{
    bool found = strstr(finding->title, part) || has_title_by_symbols(part, finding->title, &finding->stack);
    list_foreach (other, finding->stacks)
        found |= has_title_by_symbols(part, finding->title, &other->stack);
    /* What a release would have called it, before its cause was known. */
    found |= finding->former_title && strstr(finding->former_title, part);
    list_foreach (place, finding->places)
        found |=
            !finding->race && answers_to_places(finding) && place->function && strstr(place->function, part);
    if (!finding->race)
        return found;
    list_foreach (access, finding->race->accesses)
        found |= has_title_by_symbols(part, finding->title, &access->stack);
    list_foreach (harm, finding->race->also)
        found |= strstr(harm, part) != NULL;
    return found || strstr(finding->race->then, part);
}

bool expectation_is_met(const struct expectation *expectation, const struct finding *finding)
{
    return has_kind(expectation, finding) && has_culprit(expectation, finding) &&
           (!expectation->title || has_title(expectation->title, finding));
}

bool expectations_hold(const struct expectations *list, const struct finding *finding)
{
    list_foreach (expectation, *list)
        if (expectation_is_met(expectation, finding))
            return true;
    return false;
}
