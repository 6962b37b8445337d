#include "bisect/narration.h"

#include <stdlib.h>

#include "report/wording.h"
#include "results/finding.h"

/* A revision counts as likely while it has this share of the likeliest one's chance. */
static const double LIKELY_SHARE = 0.01;

/* A build or a batch may follow that takes minutes. */
static void end_line(const struct printer *printer)
{
    print_end(printer);
    fflush(printer->out);
}

void narration_hunt(const struct printer *printer, const struct hunt *hunt)
{
    print_text(printer, STYLE_PLAIN, "Hunting %s %s: %s", json_get_text(hunt->finding, "kind"),
               json_get_text(hunt->finding, "id"), json_get_text(hunt->finding, "title"));
    end_line(printer);
    for (size_t i = 0; i < json_array_size(hunt->beside); i++) {
        const json_t *other = json_array_get(hunt->beside, i);
        if (json_finding_is_same(other, hunt->finding) || json_get_flag(other, "minor"))
            continue;
        print_text(printer, STYLE_DIM, "Ignoring %s %s: %s (--finding %s hunts it)",
                   json_get_text(other, "kind"), json_get_text(other, "id"), json_get_text(other, "title"),
                   json_get_text(other, "id"));
        end_line(printer);
    }
}

static char *describe(const struct journal *journal, const json_t *batch)
{
    size_t revision = revisions_find(journal->revisions, json_get_text(batch, "revision"));
    const char *why = journal->accounts[revision].untestable;
    long long trials = json_get_integer(batch, "trials"), tries = json_get_integer(batch, "tries");
    long long hits = json_get_integer(batch, "hits"), lost = tries - hits - json_get_integer(batch, "clean");
    const json_t *other = json_array_get(json_object_get(batch, "others"), 0);
    if (why && journal->accounts[revision].masked && other)
        return g_strdup_printf("untestable: %s: %s", why, json_get_text(other, "title"));
    if (why)
        return g_strdup_printf("untestable: %s", why);
    if (!tries)
        return g_strdup_printf("%lld trial%s of the built-in plan", trials, wording_plural(trials));
    if (tries != trials)
        return g_strdup_printf("%s in a sweep of %lld trials",
                               hits   ? "fails"
                               : lost ? "no answer"
                                      : "passes",
                               trials);
    if (lost)
        return g_strdup_printf("%lld of %lld failed; %lld more ended in another failure", hits, tries - lost,
                               lost);
    return g_strdup_printf("%lld of %lld failed", hits, tries);
}

void narration_batch(const struct printer *printer, const struct journal *journal, const json_t *batch)
{
    const struct revisions *revisions = journal->revisions;
    const struct posterior *posterior = journal->posterior;
    size_t revision = revisions_find(revisions, json_get_text(batch, "revision"));
    int64_t left = 0;
    for (size_t i = 0; i <= posterior->earliest_hit; i++)
        left += posterior->probability[i] > LIKELY_SHARE * posterior->probability[posterior->earliest_hit];
    bool untestable = journal->accounts[revision].untestable;
    enum style style = untestable ? STYLE_WARN : json_get_integer(batch, "hits") ? STYLE_BAD : STYLE_PLAIN;
    char *what = describe(journal, batch);
    double seconds = json_get_number(batch, "seconds") + json_get_number(batch, "build_seconds");
    print_text(printer, STYLE_PLAIN, "  %-10s %7s  ", revisions->items[revision].label,
               text_seconds(seconds).text);
    if (posterior->hits && !untestable) {
        print_text(printer, style, "%-18s", what);
        print_text(printer, STYLE_DIM, "  %lld suspect%s left", (long long)left, wording_plural(left));
    } else {
        print_text(printer, style, "%s", what);
    }
    end_line(printer);
    free(what);
}

void narration_answer(const struct printer *printer, const json_t *summary, const char *folder)
{
    const json_t *sentences = json_object_get(summary, "notes"), *bisect = json_object_get(summary, "bisect");
    int64_t trials = json_get_integer(bisect, "trials"), builds = json_get_integer(bisect, "builds");
    end_line(printer);
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        print_text(printer, i ? STYLE_PLAIN : STYLE_BOLD, "%s",
                   json_string_value(json_array_get(sentences, i)));
        end_line(printer);
    }
    print_text(printer, STYLE_DIM, "%lld trial%s and %lld build%s in %s; seed %lld; results in %s",
               (long long)trials, wording_plural(trials), (long long)builds, wording_plural(builds),
               text_seconds(json_get_number(summary, "seconds")).text,
               (long long)json_get_integer(summary, "seed"), folder);
    end_line(printer);
}
