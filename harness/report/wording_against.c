#include "report/wording_against.h"

#include <math.h>

#include "util/files.h"

static const struct member side_by_side_members[] = {
    MEMBER(side_by_side, label, ALWAYS),
    MEMBER(side_by_side, before, ALWAYS),
    MEMBER(side_by_side, after, ALWAYS),
    MEMBER(side_by_side, change, ALWAYS),
};
static DEFINE_SHAPE(side_by_side);

void sides_free(struct sides *sides)
{
    objects_free(sides);
}

bool wording_has_against(const struct result *result)
{
    return result->against && result->against->environment && result->environment && result->complete;
}

char *wording_against_gist(const struct result *result)
{
    const struct findings *both_sides[] = {&result->findings, &result->against->findings};
    AUTO(strings) phrases = {0};
    for (enum presence_status status = PRESENCE_COUNT; status-- > 0;) {
        size_t count = 0;
        for (size_t i = 0; i < COUNT_OF(both_sides); i++)
            list_foreach (finding, *both_sides[i])
                count += finding_has_presence(finding, status);
        if (count)
            list_add(&phrases, g_strdup_printf("%zu %s", count, wording_presence(status)));
    }
    return phrases.count ? wording_join(&phrases, ", ") : g_strdup("none in either");
}

struct unit {
    const char *name;
    double size;
};

/* Three digits of the median, in the largest unit that it reaches, and its range to as many places. */
static char *spread_in_words(const struct spread *spread, const struct unit *unit)
{
    while (unit[1].name && spread->median < unit->size)
        unit++;
    double median = spread->median / unit->size;
    int places = median >= 100 ? 0 : median >= 10 ? 1 : 2;
    return g_strdup_printf("%.*f %s (%.*f to %.*f)", places, median, unit->name, places,
                           spread->low / unit->size, places, spread->high / unit->size);
}

static void add_spreads(struct sides *sides, const char *label, const struct spread *before,
                        const struct spread *after, const struct unit *units)
{
    if (!before || !after || !(before->median > 0))
        return;
    double ratio = after->median / before->median;
    g_autofree char *old = spread_in_words(before, units), *new = spread_in_words(after, units);
    g_autofree char *change =
        !spreads_differ(before, after) ? g_strdup("no clear change")
        : ratio >= 2                   ? g_strdup_printf("%.1f times as much", ratio)
                     : g_strdup_printf("%.0f%% %s", fabs(100 * (ratio - 1)), ratio > 1 ? "more" : "less");
    list_add(sides, NEW(side_by_side, label, old, new, change));
}

struct sides wording_against_sides(const struct result *result, size_t most)
{
    static const struct unit times[] = {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {0}};
    static const struct unit sizes[] = {{"GiB", 1 << 30}, {"MiB", 1 << 20}, {0}};
    const struct against *against = result->against;
    struct sides sides = {0};
    if (against->before && against->after) {
        add_spreads(&sides, "step time", against->before->step_seconds, against->after->step_seconds, times);
        add_spreads(&sides, "peak memory", against->before->peak_bytes, against->after->peak_bytes, sizes);
    }
    for (size_t i = 0; i < MIN(against->changes.count, most); i++) {
        const struct environment_change *change = against->changes.items[i];
        list_add(&sides, NEW(side_by_side, change->name, *change->before ? change->before : "not installed",
                             .after = *change->after ? change->after : "not installed"));
    }
    g_autofree char *rest = g_strdup_printf("and %zu more in the report", against->changes.count - most);
    if (against->changes.count > most)
        list_add(&sides, NEW(side_by_side, .before = rest));
    return sides;
}

static char *outputs_in_words(const struct result *result)
{
    bool differ = false;
    list_foreach (finding, result->findings)
        differ |= finding->mismatch && finding->mismatch->reference == REFERENCE_AGAINST;
    if (!result->against->outputs)
        return g_strdup("none compared");
    return g_strdup_printf("%" PRId64 " compared, %s", result->against->outputs,
                           differ ? "and not all agree" : "and none differs by more than its tolerance");
}

struct rows wording_against_facts(const struct result *result, size_t most)
{
    const struct against *against = result->against;
    struct rows rows = {0};
    rows_take(&rows, "old",
              g_strdup_printf("%s, %s", against->environment->python,
                              wording_count(against->trials, "trial").text));
    rows_take(
        &rows, "new",
        g_strdup_printf("%s, %s", result->environment->python, wording_count(result->trials, "trial").text));
    rows_add(&rows, "versions", against->changes.count ? NULL : "the same Python and packages");
    rows_take(&rows, "outputs", outputs_in_words(result));
    rows_take(&rows, "findings", wording_against_gist(result));
    for (size_t i = 0; i < MIN(against->findings.count, most); i++) {
        const struct finding *finding = against->findings.items[i];
        rows_take(&rows, wording_presence(finding->against ? finding->against->status : PRESENCE_UNDECIDED),
                  g_strdup_printf("%s  %s%s  %s", finding->id, finding->minor ? "minor " : "",
                                  finding->kind->name, finding->title));
        rows_add(&rows, "", finding->against ? finding->against->evidence : NULL);
    }
    if (against->findings.count > most)
        rows_take(&rows, "", g_strdup_printf("and %zu more in the report", against->findings.count - most));
    return rows;
}

/* On the old interpreter, which both releases are likeliest to support, and where all else is known good. */
struct rows wording_against_commands(const struct result *result, const char *folder)
{
    struct rows rows = {0};
    g_autofree char *python = text_shell_quote(result->against->environment->python);
    list_foreach (suspect, result->against->bisect) {
        g_autofree char *package = text_shell_quote(suspect->package),
                        *good = text_shell_quote(suspect->good), *bad = text_shell_quote(suspect->bad);
        g_autofree char *verb =
            g_strdup_printf("bisect --package %s --good %s --bad %s --python %s", package, good, bad, python);
        rows_take(&rows, rows.count ? "or" : "bisect",
                  wording_command(verb, folder, &(struct finding){.folder = suspect->folder}));
    }
    return rows;
}
