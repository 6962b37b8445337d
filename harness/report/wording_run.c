/* wording_run.c: phrases about a scenario and a whole run. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/printer.h"
#include "report/wording.h"
#include "results/finding.h"
#include "results/rate.h"
#include "results/summary.h"

const char *wording_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

char *wording_join(const json_t *list, const char *separator)
{
    struct printer text;
    printer_to_memory(&text);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *item = json_string_value(json_array_get(list, i));
        print_text(&text, STYLE_PLAIN, "%s%s", i ? separator : "", item ? item : "?");
    }
    return printer_take(&text);
}

char *wording_work(const json_t *scenario)
{
    long long trials = json_get_integer(scenario, "trials"), steps = json_get_integer(scenario, "steps");
    char *stepped = steps ? g_strdup_printf(", %lld step%s", steps, wording_plural(steps)) : g_strdup("");
    char *text = g_strdup_printf("%lld trial%s%s in %s", trials, wording_plural(trials), stepped,
                                 text_seconds(json_get_number(scenario, "seconds")).text);
    free(stepped);
    return text;
}

char *wording_missing(const json_t *expectation)
{
    static const struct {
        const char *key, *format;
    } parts[] = {
        {"culprit", " in %s"}, {"module", " in the module %s"}, {"title", " with \"%s\" in its title"}};
    struct printer text;
    printer_to_memory(&text);
    char *kinds = wording_join(json_object_get(expectation, "kind"), " or ");
    const char *kind = kinds[0] ? kinds : json_get_text(expectation, "kind");
    print_text(&text, STYLE_PLAIN, "expected %s", kind[0] ? kind : "a finding");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (json_get_text(expectation, parts[i].key)[0])
            print_text(&text, STYLE_PLAIN, parts[i].format, json_get_text(expectation, parts[i].key));
    print_text(&text, STYLE_PLAIN, ", which did not occur");
    free(kinds);
    return printer_take(&text);
}

static const char *worst_outcome(json_t *counts)
{
    const char *worst = json_object_iter_key(json_object_iter(counts)), *outcome;
    json_t *count;
    json_object_foreach (counts, outcome, count) {
        int lead = outcome_harm(outcome) - outcome_harm(worst);
        if (lead > 0 || (lead == 0 && strcmp(outcome, worst) < 0))
            worst = outcome;
    }
    return worst;
}

char *wording_sweep(const json_t *sweep)
{
    const json_t *results = json_object_get(sweep, "results");
    json_t *counts = json_object();
    for (size_t i = 0; i < json_array_size(results); i++)
        json_add_integer(counts, json_get_text(json_array_get(results, i), "outcome"), 1);
    struct printer text;
    printer_to_memory(&text);
    const char *phase = json_get_text(sweep, "phase"), *separator = ": ";
    long long allocations = json_get_integer(sweep, "allocations"), sites = json_get_integer(sweep, "sites");
    print_text(&text, STYLE_PLAIN, "%s%s%s: %lld allocation%s, %lld of %lld call site%s",
               json_get_text(sweep, "allocator"), phase[0] ? ", " : "", phase, allocations,
               wording_plural(allocations), (long long)json_get_integer(sweep, "covered"), sites,
               wording_plural(sites));
    while (json_object_size(counts)) {
        const char *outcome = worst_outcome(counts);
        print_text(&text, STYLE_PLAIN, "%s%lld %s", separator, (long long)json_get_integer(counts, outcome),
                   outcome);
        json_object_del(counts, outcome);
        separator = ", ";
    }
    json_decref(counts);
    return printer_take(&text);
}

static char *parts_tried(json_t *parts)
{
    struct printer text;
    printer_to_memory(&text);
    const char *part, *separator = "";
    json_t *trials;
    json_object_foreach (parts, part, trials) {
        print_text(&text, STYLE_PLAIN, "%s%s %lld", separator, part, (long long)json_integer_value(trials));
        separator = ", ";
    }
    return printer_take(&text);
}

static char *worth_of_clean(const json_t *scenario)
{
    const json_t *findings = json_object_get(scenario, "findings");
    long long trials = json_get_integer(scenario, "trials");
    bool clean = trials > 0 && json_scenario_is(scenario, "pass");
    for (size_t i = 0; i < json_array_size(findings); i++)
        clean &= json_get_flag(json_array_get(findings, i), "minor");
    if (!clean)
        return g_strdup("");
    /* Rounded up, so that the claim stays true. */
    double percent = 100 * rate_ruled_out(trials);
    int decimals = percent >= 1 ? 0 : (int)-floor(log10(percent));
    return g_strdup_printf("0 of %lld trial%s: under %.*f%% a trial, at 95%% confidence%s", trials,
                           wording_plural(trials), decimals,
                           ceil(percent * pow(10, decimals) - 1e-9) / pow(10, decimals),
                           json_array_size(findings) ? ", minor findings aside" : "");
}

json_t *wording_coverage(const json_t *scenario)
{
    json_t *rows = json_array(), *parts = json_object_get(scenario, "parts");
    if (json_object_size(parts)) {
        wording_add_row(rows, "tried", parts_tried(parts));
        wording_add_row(rows, "found", worth_of_clean(scenario));
    }
    return rows;
}

json_t *wording_versions(const json_t *scenario)
{
    json_t *rows = json_array(), *environment = json_object_get(scenario, "environment"), *version;
    const char *name;
    wording_add_row(rows, "Python", g_strdup(json_get_text(environment, "version")));
    wording_add_row(rows, "machine", g_strdup(json_get_text(environment, "machine")));
    wording_add_row(rows, "libc", g_strdup(json_get_text(environment, "libc")));
    json_object_foreach (json_object_get(environment, "packages"), name, version)
        json_array_append_new(rows,
                              json_pack("{s:s, s:s, s:b}", "label", name, "text",
                                        json_is_string(version) ? json_string_value(version) : "unknown",
                                        "package", true));
    return rows;
}

const char *wording_standing(const json_t *scenario)
{
    if (json_scenario_is(scenario, "fail"))
        return "failed";
    if (json_scenario_is(scenario, "pass"))
        return json_is_complete(scenario) ? "passed" : "unfinished";
    return json_scenario_is(scenario, "skipped")  ? "skipped"
           : json_scenario_is(scenario, "broken") ? "broken"
                                                  : "unfinished";
}

char *wording_counts(const json_t *summary)
{
    static const char *const order[] = {"failed", "broken", "unfinished", "passed", "skipped"};
    const json_t *scenarios = json_object_get(summary, "scenarios");
    json_t *counts = json_array();
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t count = 0;
        for (size_t j = 0; j < json_array_size(scenarios); j++)
            count += strcmp(wording_standing(json_array_get(scenarios, j)), order[i]) == 0;
        if (count)
            json_array_append_new(counts, json_textf("%zu %s", count, order[i]));
    }
    char *text = json_array_size(counts) ? wording_join(counts, ", ") : g_strdup("No scenarios");
    json_decref(counts);
    return text;
}

static void add_replay(json_t *notes, const json_t *replay)
{
    long long tries = json_get_integer(replay, "tries");
    json_array_append_new(notes, json_textf("Finding %s %s%s: %lld of %lld %s.", json_get_text(replay, "id"),
                                            json_get_flag(replay, "recurred") ? "recurred" : "did not recur",
                                            json_get_flag(replay, "exact") ? ", on the same schedule" : "",
                                            (long long)json_get_integer(replay, "hits"), tries,
                                            tries == 1 ? "try" : "tries"));
    json_array_extend(notes, json_object_get(replay, "differences"));
}

static void count_news(json_t *counts, const json_t *scenario)
{
    const json_t *findings = json_object_get(scenario, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i), *history = json_object_get(finding, "history");
        /* In a scenario's first run all is new, which is no news. */
        if (json_finding_fails(finding) && json_array_size(json_object_get(history, "runs")) > 1)
            json_add_integer(counts, json_get_text(history, "status"), 1);
    }
    json_add_integer(counts, "gone",
                     (int64_t)json_array_size(json_object_get(json_object_get(scenario, "history"), "gone")));
}

/* A run is recorded when it ends, after its scenarios were printed, so only the closing lines can say this.
 */
static void add_news(json_t *notes, const json_t *scenarios)
{
    static const char *const statuses[] = {"new", "back", "gone"};
    json_t *counts = json_object(), *phrases = json_array();
    for (size_t i = 0; i < json_array_size(scenarios); i++)
        count_news(counts, json_array_get(scenarios, i));
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (json_get_integer(counts, statuses[i]))
            json_array_append_new(
                phrases,
                json_textf("%lld %s", (long long)json_get_integer(counts, statuses[i]), statuses[i]));
    char *news = wording_join(phrases, ", ");
    if (news[0])
        json_array_append_new(
            notes, json_textf("Findings since earlier runs: %s. gilroy history lists them.", news));
    free(news);
    json_decref(phrases);
    json_decref(counts);
}

json_t *wording_run_notes(const json_t *summary)
{
    json_t *notes = json_array();
    const json_t *bisect = json_object_get(summary, "bisect"), *shard = json_object_get(summary, "shard");
    if (json_is_object(json_object_get(summary, "replay")))
        add_replay(notes, json_object_get(summary, "replay"));
    /* A bisection's own note says it better, and knows whether it looked for a fix. */
    bool has_own_note = strcmp(json_get_text(summary, "command"), "bisect") == 0 &&
                        json_array_size(json_object_get(summary, "notes"));
    if (json_get_text(bisect, "first_bad")[0] && !has_own_note)
        json_array_append_new(
            notes, json_textf("First bad: %s, at %.0f%% confidence, after %lld trials and %lld builds.",
                              json_get_text(bisect, "first_bad"),
                              floor(100 * json_get_number(bisect, "confidence") + 1e-9),
                              (long long)json_get_integer(bisect, "trials"),
                              (long long)json_get_integer(bisect, "builds")));
    if (json_is_partial(summary))
        json_array_append_new(notes, json_textf("This is shard %lld of %lld; gilroy merge judges the whole.",
                                                (long long)json_get_integer(shard, "index"),
                                                (long long)json_get_integer(shard, "count")));
    if (!json_is_complete(summary))
        json_array_append_new(notes, json_string("The run is incomplete; these are its results so far."));
    json_array_extend(notes, json_object_get(summary, "notes"));
    add_news(notes, json_object_get(summary, "scenarios"));
    return notes;
}
