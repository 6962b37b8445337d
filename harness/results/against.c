#include "results/against.h"

#include <math.h>

#include "finding/likeness.h"
#include "protocol/limits.h"

static const struct member spread_members[] = {
    MEMBER(spread, median, ALWAYS),
    MEMBER(spread, low, ALWAYS),
    MEMBER(spread, high, ALWAYS),
    MEMBER(spread, processes, ALWAYS),
};
DEFINE_SHAPE(spread);

static const struct member cost_members[] = {
    OBJECT(cost, step_seconds, spread, OPTIONAL),
    OBJECT(cost, peak_bytes, spread, OPTIONAL),
};
DEFINE_SHAPE(cost);

static const struct member suspect_members[] = {
    MEMBER(suspect, package, ALWAYS),
    MEMBER(suspect, good, ALWAYS),
    MEMBER(suspect, bad, ALWAYS),
    MEMBER(suspect, folder, ALWAYS),
};
DEFINE_SHAPE(suspect);

static const struct member against_members[] = {
    OBJECT(against, environment, environment, OPTIONAL),
    MEMBER(against, trials, ALWAYS),
    MEMBER(against, outputs, ALWAYS),
    OBJECTS(against, changes, environment_change, ALWAYS),
    OBJECTS(against, findings, finding, ALWAYS),
    OBJECT(against, before, cost, OPTIONAL),
    OBJECT(against, after, cost, OPTIONAL),
    OBJECTS(against, bisect, suspect, ALWAYS),
};
DEFINE_SHAPE(against);

/* Two copies of one environment can differ steadily by a little, through where their files lie in memory. */
#define LEAST_CHANGE 0.1

static int compare_values(const void *left, const void *right)
{
    double ours = *(const double *)left, theirs = *(const double *)right;
    return (ours > theirs) - (ours < theirs);
}

struct spread *spread_of(double *values, size_t count)
{
    if (!count)
        return NULL;
    qsort(values, count, sizeof *values, compare_values);
    return NEW(spread, (values[(count - 1) / 2] + values[count / 2]) / 2, values[0], values[count - 1],
               (int64_t)count);
}

bool spreads_differ(const struct spread *before, const struct spread *after)
{
    return (after->low > before->high || after->high < before->low) &&
           fmax(before->median, after->median) > (1 + LEAST_CHANGE) * fmin(before->median, after->median);
}

static int64_t own_line(const struct finding *finding)
{
    const struct python_frames *stack = &finding->python_stack;
    return stack->count ? stack->items[stack->count - 1]->line : 0;
}

bool against_is_same_bug(const struct finding *old, const struct finding *new)
{
    /* An exception's id has no line, so every ValueError that one function raises has the same. */
    return finding_is_same(old, new, SAME_FUNCTION) && (!old->minor || new->minor) &&
           (!finding_is(new, KIND_EXCEPTION) || own_line(old) == own_line(new));
}

enum suspicion { NO_SUSPECT, MERELY_CHANGED, IMPORTED, ON_THE_STACK };

static char *module_of(const struct environment_change *change)
{
    return g_strdelimit(g_ascii_strdown(change->name, -1), "-.", '_');
}

static bool is_imported(const char *module, const char *source)
{
    g_autofree char *literal = g_regex_escape_string(module, -1);
    g_autofree char *import = g_strdup_printf("^\\s*(from\\s+|import\\s+([^#\\n]*,\\s*)?)%s\\b", literal);
    return g_regex_match_simple(import, source, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0);
}

void against_put_imported_first(struct against *against, const char *source)
{
    struct environment_change **changes = against->changes.items;
    for (size_t at = 0, front = 0; at < against->changes.count; at++) {
        struct environment_change *change = changes[at];
        g_autofree char *module = module_of(change);
        if (change->package && !is_imported(module, source))
            continue;
        for (size_t i = at; i > front; i--)
            changes[i] = changes[i - 1];
        changes[front++] = change;
    }
}

static enum suspicion suspicion_of(const struct environment_change *change, const struct finding *finding,
                                   const char *source)
{
    if (!change->package || !*change->before || !*change->after)
        return NO_SUSPECT;
    g_autofree char *module = module_of(change);
    g_autofree char *folder = g_strdup_printf("-packages/%s/", module);
    list_foreach (frame, finding->python_stack)
        if (strcasestr(frame->file, folder))
            return ON_THE_STACK;
    if (is_imported(module, source))
        return IMPORTED;
    return g_strv_contains(WORDS("pip", "setuptools", "wheel"), module) ? NO_SUSPECT : MERELY_CHANGED;
}

static void add_suspect(struct against *against, const struct environment_change *change,
                        const struct finding *finding)
{
    /* An index need not offer a local build, such as 2.6.0+cpu, and pip takes one where it does. */
    g_autofree char *before = g_strndup(change->before, strcspn(change->before, "+")),
                    *after = g_strndup(change->after, strcspn(change->after, "+"));
    g_autofree char *old_folder = g_strconcat(OLD_RUN_FOLDER "/", finding->folder, NULL);
    if (text_equals(before, after) || against->bisect.count == MAX_SUSPECTS)
        return;
    list_add(&against->bisect, finding_has_presence(finding, PRESENCE_GONE)
                                   ? NEW(suspect, change->name, after, before, old_folder)
                                   : NEW(suspect, change->name, before, after, finding->folder));
}

void against_name_suspects(struct against *against, const struct finding *finding, const char *source)
{
    for (enum suspicion level = ON_THE_STACK; level > NO_SUSPECT; level--) {
        if (level == MERELY_CHANGED && against->bisect.count)
            return;
        list_foreach (change, against->changes)
            if (suspicion_of(change, finding, source) == level)
                add_suspect(against, change, finding);
    }
}
