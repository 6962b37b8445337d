#include "finding/likeness.h"

bool finding_has_id(const struct finding *finding, const char *id)
{
    return finding && id && *id && (text_equals(finding->id, id) || strings_contain(&finding->aliases, id));
}

static bool share_an_id(const struct finding *left, const struct finding *right)
{
    list_foreach (alias, left->aliases)
        if (finding_has_id(right, alias))
            return true;
    return finding_has_id(right, left->id);
}

/* Up to the tags, versions and hashes that builds add. */
static bool same_module(const struct finding *left, const struct finding *right)
{
    const char *ours = frame_module(left->culprit), *theirs = frame_module(right->culprit);
    size_t length = strcspn(ours, ".-");
    return length == strcspn(theirs, ".-") && strncmp(ours, theirs, length) == 0;
}

static bool same_loop(const struct finding *left, const struct finding *right, bool rebuilt)
{
    return left->kind->sampled &&
           (rebuilt ? same_module(left, right)
                    : text_equals(frame_module(left->culprit), frame_module(right->culprit))) &&
           text_equals(python_frame_function(left->python), python_frame_function(right->python));
}

static bool same_function(const struct finding *left, const struct finding *right)
{
    g_autofree char *ours = function_bare_name(frame_function(left->culprit));
    g_autofree char *theirs = function_bare_name(frame_function(right->culprit));
    return *ours && text_equals(ours, theirs);
}

/* Lines inside a library move between releases, so the workload's own line is the one to compare. */
static const struct python_frame *outermost_line(const struct finding *finding)
{
    const struct python_frames *stack = &finding->python_stack;
    return stack->count ? stack->items[stack->count - 1] : finding->python;
}

static bool same_place(const struct finding *left, const struct finding *right)
{
    const struct python_frame *ours = outermost_line(left), *theirs = outermost_line(right);
    bool same_line = ours && theirs
                         ? ours->line == theirs->line && text_equals(ours->function, theirs->function)
                         : ours == theirs;
    return same_line && text_equals(left->signal, right->signal) &&
           (left->culprit && right->culprit ? same_module(left, right)
                                            : text_equals(left->title, right->title));
}

static bool is_part_of(const struct race *left, const struct race *right)
{
    AUTO(strings) ours = race_keys(left, false), theirs = race_keys(right, true);
    list_foreach (key, ours)
        if (strings_contain(&theirs, key))
            return true;
    return false;
}

static bool leak_other_types(const struct finding *left, const struct finding *right)
{
    return left->leak && right->leak && g_strcmp0(left->leak->type, right->leak->type) != 0;
}

bool finding_is_same(const struct finding *sought, const struct finding *other, enum likeness likeness)
{
    /* Two races that do the same harm share the aliases that they have from it. */
    if (sought->race && other->race)
        return is_part_of(sought->race, other->race) || is_part_of(other->race, sought->race) ||
               (likeness >= SAME_FUNCTION && same_function(sought, other)) ||
               (likeness == SAME_PLACE && same_place(sought, other));
    if (sought->is_split && other->is_split && likeness != SAME_PLACE)
        return text_equals(sought->id, other->id) || (sought->habit && sought->habit == other->habit);
    if (sought->is_split != other->is_split && leak_other_types(sought, other))
        return false;
    if (share_an_id(sought, other))
        return true;
    if (likeness == SAME_ID || sought->kind != other->kind)
        return false;
    return same_loop(sought, other, likeness >= SAME_FUNCTION) ||
           (likeness == SAME_TRIAL && (sought->wanders || sought->kind->sampled)) ||
           (likeness >= SAME_FUNCTION && same_function(sought, other)) ||
           (likeness == SAME_PLACE && same_place(sought, other));
}

/* One allocation may crash in one trial and stall in the next, and so be an alias of two groups. */
static int nearness(const struct finding *sought, const struct finding *finding)
{
    return sought->race && finding->race ? 2 : finding_has_id(finding, sought->id);
}

struct finding *findings_find(const struct findings *list, const struct finding *sought,
                              enum likeness likeness)
{
    struct finding *best = NULL;
    list_foreach (finding, *list)
        if (sought && (!best || nearness(sought, finding) > nearness(sought, best)) &&
            finding_is_same(sought, finding, likeness))
            best = finding;
    return best;
}
