#include "bisect/narration.h"

#include "report/wording.h"

/* A revision counts as likely while it has this share of the likeliest one's chance. */
static const double LIKELY_SHARE = 0.01;

void narration_range(const struct printer *printer, const struct revisions *revisions)
{
    size_t count = revisions->graph.count - 1;
    const char *package = revisions->range.package;
    const char *good = revisions->items[GOOD_END].label, *bad = revisions->items[count].label;
    print_text(printer, STYLE_BOLD, "Searching %zu %s%s%s%s ", count, revisions->noun,
               wording_plural((int64_t)count), package ? " of " : "", package ? package : "");
    if (revisions->finds_fix)
        print_text(printer, STYLE_BOLD, "for the fix, after %s (bad) up to %s (good)", bad, good);
    else
        print_text(printer, STYLE_BOLD, "after %s (%s) up to %s (bad)", good,
                   revisions->good_is_merge_base ? "the merge base" : "good", bad);
    print_end(printer);
}

void narration_sought(const struct printer *printer, const struct sought *sought)
{
    const struct finding *finding = sought->finding;
    print_text(printer, STYLE_PLAIN, "Hunting %s %s: %s", finding->kind->name, finding->id, finding->title);
    print_end(printer);
    list_foreach (other, sought->beside) {
        if (finding_is_same(finding, other, SAME_ID) || other->minor)
            continue;
        print_text(printer, STYLE_DIM, "Ignoring %s %s: %s (--finding %s hunts it)", other->kind->name,
                   other->id, other->title, other->id);
        print_end(printer);
    }
}

static char *describe(const struct account *account, const struct batch *batch)
{
    long long trials = batch->trials, tries = batch->tries, hits = batch->hits,
              lost = tries - hits - batch->clean;
    if (account->masked && batch->others.count)
        return g_strdup_printf("untestable: %s: %s", account->untestable, batch->others.items[0]->title);
    if (account->untestable)
        return g_strdup_printf("untestable: %s", account->untestable);
    if (tries <= 0)
        return g_strdup_printf("%lld trial%s of the built-in plan", trials, wording_plural(trials));
    const char *verdict = hits ? "fails" : lost ? "no answer" : "passes";
    if (tries != trials)
        return g_strdup_printf("%s in a sweep of %lld trials", verdict, trials);
    if (lost)
        return g_strdup_printf("%lld of %lld failed; %lld more ended in another failure", hits, tries - lost,
                               lost);
    return g_strdup_printf("%lld of %lld failed", hits, tries);
}

void narration_batch(const struct printer *printer, const struct journal *journal, const struct batch *batch)
{
    const struct posterior *posterior = journal->posterior;
    size_t revision = revisions_find(journal->revisions, batch->revision);
    const struct account *account = &journal->accounts[revision];
    int64_t left = 0;
    for (size_t i = 0; i <= posterior->earliest_hit; i++)
        left += posterior->probability[i] > LIKELY_SHARE * posterior->probability[posterior->earliest_hit];
    enum style style = account->untestable ? STYLE_WARN : batch->hits > 0 ? STYLE_BAD : STYLE_PLAIN;
    g_autofree char *what = describe(account, batch);
    print_text(printer, STYLE_PLAIN, "  %-10s %7s  ", journal->revisions->items[revision].label,
               text_seconds(MAX(batch->seconds, 0) + MAX(batch->build_seconds, 0)).text);
    if (posterior->hits && !account->untestable) {
        print_text(printer, style, "%-18s", what);
        print_text(printer, STYLE_DIM, "  %" PRId64 " suspect%s left", left, wording_plural(left));
    } else {
        print_text(printer, style, "%s", what);
    }
    print_end(printer);
}

void narration_answer(const struct printer *printer, const struct run_folder *run)
{
    const struct summary *summary = run->summary;
    long long trials = summary->bisect->trials, builds = summary->bisect->builds;
    print_end(printer);
    for (size_t i = 0; i < summary->notes.count; i++) {
        print_text(printer, i ? STYLE_PLAIN : STYLE_BOLD, "%s", summary->notes.items[i]);
        print_end(printer);
    }
    print_text(printer, STYLE_DIM, "%lld trial%s and %lld build%s in %s; seed %" PRId64 "; results in %s",
               trials, wording_plural(trials), builds, wording_plural(builds),
               text_seconds(summary->seconds).text, summary->seed, run->path);
    print_end(printer);
    if (summary->complete)
        return;
    g_autofree char *folder = text_shell_quote(run->path);
    print_text(printer, STYLE_PLAIN, "To go on, repeat the command with --resume --out %s", folder);
    print_end(printer);
}
