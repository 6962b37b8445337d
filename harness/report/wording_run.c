#include "report/wording_run.h"

#include <math.h>

#include "plan/parts.h"
#include "report/printer.h"
#include "results/rate.h"
#include "util/object_json.h"

/* Fewer clean trials rule out hardly any rate. */
enum { LEAST_FOR_A_BOUND = 5 };

const char *const standing_names[STANDING_COUNT] = {"failed", "broken", "unfinished", "passed", "skipped"};

enum standing standing_of(const struct result *result)
{
    if (result_is_unfinished(result))
        return STANDING_UNFINISHED;
    if (result->verdict == VERDICT_PASS)
        return STANDING_PASSED;
    return result->verdict == VERDICT_FAIL      ? STANDING_FAILED
           : result->verdict == VERDICT_SKIPPED ? STANDING_SKIPPED
                                                : STANDING_BROKEN;
}

char *wording_work(const struct result *result)
{
    if (result->inspection)
        return g_strdup(wording_count((int64_t)result->inspection->threads.count, "thread").text);
    GString *text = g_string_new(wording_count(result->trials, "trial").text);
    if (result->steps)
        g_string_append_printf(text, ", %s", wording_count(result->steps, "step").text);
    g_string_append_printf(text, " in %s", text_seconds(result->seconds).text);
    uint64_t covered = 0, sites = 0;
    list_foreach (sweep, result->sweeps) {
        covered += (uint64_t)sweep->covered;
        sites += (uint64_t)sweep->sites;
    }
    if (covered < sites)
        g_string_append_printf(text, ", %" PRIu64 " of %" PRIu64 " allocation sites", covered, sites);
    return g_string_free(text, false);
}

char *wording_missing(const struct expectation *expectation)
{
    const char *const clauses[][2] = {{" in %s", expectation->culprit},
                                      {" in the module %s", expectation->module},
                                      {" with \"%s\" in its title", expectation->title}};
    g_autofree char *kinds = wording_join(&expectation->kind, " or ");
    g_autoptr(GString) text = g_string_new("expected ");
    g_string_append(text, kinds[0] ? kinds : "a finding");
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        if (clauses[i][1] && clauses[i][1][0])
            g_string_append_printf(text, clauses[i][0], clauses[i][1]);
    return text_printable(g_string_append(text, ", which did not occur")->str, false);
}

/* Those that make a finding come first, from the worst, and the rest by name. */
static int compare_harm_names(const void *left, const void *right)
{
    const char *ours = *(char *const *)left, *theirs = *(char *const *)right;
    for (enum harm harm = HARM_COUNT - 1; harm_makes_finding(harm); harm--)
        if (text_equals(ours, harm_names[harm]) || text_equals(theirs, harm_names[harm]))
            return text_equals(theirs, harm_names[harm]) - text_equals(ours, harm_names[harm]);
    return strcmp(ours, theirs);
}

char *wording_sweep(const struct sweep_result *sweep)
{
    AUTO(strings) harms = {0};
    list_foreach (site, sweep->results) {
        g_autofree char *newer = object_unread(site, "outcome");
        strings_add(&harms, newer ? newer : harm_names[site->outcome]);
    }
    if (harms.count)
        qsort(harms.items, harms.count, sizeof *harms.items, compare_harm_names);
    g_autoptr(GString) text = g_string_new(sweep->allocator);
    g_string_append_printf(text, "%s%s: %s, %" PRId64 " of %s", sweep->phase[0] ? ", " : "", sweep->phase,
                           wording_count(sweep->allocations, "allocation").text, sweep->covered,
                           wording_count(sweep->sites, "call site").text);
    for (size_t first = 0, end = 0; first < harms.count; first = end) {
        while (text_equals(harms.items[end], harms.items[first]))
            end++;
        g_string_append_printf(text, "%s%zu %s", first ? ", " : ": ", end - first, harms.items[first]);
    }
    return text_printable(text->str, false);
}

/* Rounded up, so that the claim stays true. */
static char *wording_bound(const struct part_count *part)
{
    double percent = 100 * rate_ruled_out(part->trials);
    int decimals = percent >= 1 ? 0 : (int)-floor(log10(percent));
    return g_strdup_printf("%.*f%% for %s", decimals,
                           ceil(percent * pow(10, decimals) - 1e-9) / pow(10, decimals), part->name);
}

/* Parts provoke different things, so their trials are never pooled. Nor are a sweep's, each of which fails
 * another allocation, or the holds, each of which is at another write. */
static bool has_like_trials(const struct part_count *part)
{
    for (size_t i = 0; i < part_count; i++)
        if (text_equals(parts[i].name, part->name))
            return !parts[i].sweeps && !parts[i].hunts && part->trials >= LEAST_FOR_A_BOUND;
    return false;
}

void wording_coverage(struct rows *rows, const struct result *result)
{
    AUTO(strings) tried = {0}, bounds = {0};
    list_foreach (part, result->parts) {
        list_add(&tried, g_strdup_printf("%s %" PRId64, part->name, part->trials));
        if (has_like_trials(part))
            list_add(&bounds, wording_bound(part));
    }
    rows_take(rows, "tried", wording_join(&tried, ", "));
    bool clean = bounds.count && result->verdict == VERDICT_PASS;
    list_foreach (finding, result->findings)
        clean &= finding->minor;
    g_autofree char *joined = wording_join(&bounds, ", ");
    if (clean)
        rows_take(rows, "found",
                  g_strdup_printf("nothing%s, so at 95%% confidence a trial's chance is under %s",
                                  result->findings.count ? " but minor findings" : "", joined));
}

void wording_unchecked(struct rows *rows, const struct result *result, size_t most)
{
    for (size_t i = 0; i < MIN(result->unchecked.count, most); i++)
        rows_take(rows, i ? "" : "unchecked",
                  g_strconcat(result->unchecked.items[i]->what, ": ", result->unchecked.items[i]->why, NULL));
    if (result->unchecked.count > most)
        rows_take(rows, "", g_strdup_printf("and %zu more in the report", result->unchecked.count - most));
}

struct rows wording_versions(const struct environment *environment)
{
    struct rows rows = {0};
    if (!environment)
        return rows;
    rows_add(&rows, "Python", environment->version);
    rows_add(&rows, "machine", environment->machine);
    rows_add(&rows, "libc", environment->libc);
    rows_add(&rows, "CPU", environment->cpu);
    rows_add(&rows, "threads", environment->threads);
    list_foreach (package, environment->packages)
        rows_add(&rows, package->name, package->version[0] ? package->version : "unknown")->package = true;
    return rows;
}

/* "1 failed, 2 passed", leaving out what there is none of. */
static char *join_counts(const size_t *counts, const char *const *names, size_t length)
{
    AUTO(strings) phrases = {0};
    for (size_t i = 0; i < length; i++)
        if (counts[i])
            list_add(&phrases, g_strdup_printf("%zu %s", counts[i], names[i]));
    return wording_join(&phrases, ", ");
}

char *wording_counts(const struct summary *summary)
{
    size_t counts[STANDING_COUNT] = {0};
    list_foreach (result, summary->scenarios)
        counts[standing_of(result)]++;
    size_t with_gaps = 0;
    list_foreach (result, summary->scenarios)
        with_gaps += standing_of(result) == STANDING_PASSED && result->unchecked.count;
    g_autofree char *passed = with_gaps ? g_strdup_printf("passed (%zu not fully checked)", with_gaps) : NULL;
    const char *names[STANDING_COUNT];
    for (size_t i = 0; i < STANDING_COUNT; i++)
        names[i] = i == STANDING_PASSED && passed ? passed : standing_names[i];
    return summary->scenarios.count ? join_counts(counts, names, STANDING_COUNT) : g_strdup("No scenarios");
}

static void add_replay(struct strings *notes, const struct summary *summary)
{
    const struct replay_result *replay = summary->replay;
    bool is_gone = summary->scenarios.count && standing_of(summary->scenarios.items[0]) == STANDING_PASSED;
    strings_add_once(notes, "Finding %s %s%s: %" PRId64 " of %" PRId64 " %s.", replay->id,
                     replay->recurred ? "recurred"
                     : is_gone        ? "did not recur"
                                      : "was not ruled out",
                     replay->exact ? ", on the same schedule" : "", replay->hits, replay->tries,
                     replay->tries == 1 ? "try" : "tries");
    list_foreach (difference, replay->differences)
        strings_add(notes, difference);
}

/* A run is recorded when it ends, after its results were printed, so only the closing lines can say this. */
static void add_news(struct strings *notes, const struct summary *summary)
{
    size_t fresh = 0, back = 0, gone = 0;
    list_foreach (result, summary->scenarios) {
        gone += result->history ? result->history->gone.count : 0;
        list_foreach (finding, result->findings) {
            /* In a scenario's first run all is new, which is no news. */
            if (!finding_fails(finding) || !finding->history || finding->history->runs.count <= 1)
                continue;
            fresh += text_equals(finding->history->status, "new");
            back += text_equals(finding->history->status, "back");
        }
    }
    g_autofree char *news = join_counts((size_t[]){fresh, back, gone}, WORDS("new", "back", "gone"), 3);
    if (news[0])
        strings_add_once(notes, "Findings since earlier runs: %s. gilroy history lists them.", news);
}

struct strings wording_run_notes(const struct summary *summary)
{
    struct strings notes = {0};
    const struct bisection *bisect = summary->bisect;
    if (summary->replay)
        add_replay(&notes, summary);
    /* A bisection's own note says it better, and knows whether it looked for a fix. */
    bool has_own_note = text_equals(summary->command, "bisect") && summary->notes.count;
    if (bisect && bisect->first_bad && bisect->first_bad[0] && !has_own_note)
        strings_add_once(
            &notes, "First bad: %s, at %.0f%% confidence, after %" PRId64 " trials and %" PRId64 " builds.",
            bisect->first_bad, floor(100 * bisect->confidence + 1e-9), bisect->trials, bisect->builds);
    if (summary_is_partial(summary))
        strings_add_once(&notes, "This is shard %" PRId64 " of %" PRId64 "; gilroy merge judges the whole.",
                         summary->shard->index, summary->shard->count);
    if (!summary->complete)
        strings_add(&notes, "The run is incomplete; these are its results so far.");
    list_foreach (note, summary->notes)
        strings_add(&notes, note);
    add_news(&notes, summary);
    return notes;
}
