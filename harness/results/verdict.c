#include "results/verdict.h"

#include "finding/likeness.h"
#include "finding/rank.h"

bool verdict_mark_finding(struct finding *finding, const struct expectations *expect,
                          const struct known *known)
{
    finding->expected = expectations_hold(expect, finding);
    if (finding->expected && finding->kind->minor)
        finding->minor = false;
    if (known)
        text_set(&finding->known, known_reason(known, finding));
    return finding_fails(finding);
}

static bool is_met(const struct expectation *expectation, const struct findings *findings)
{
    list_foreach (finding, *findings)
        if (expectation_is_met(expectation, finding))
            return true;
    return false;
}

static void list_untried_sites(struct result *result)
{
    list_foreach (sweep, result->sweeps) {
        int64_t tried = (int64_t)sweep->results.count;
        if (tried < sweep->sites)
            unchecked_add(&result->unchecked, "allocation sites",
                          "%" PRId64 " of %" PRId64 " call sites (%s, %s) did not fit in the budget.",
                          sweep->sites - tried, sweep->sites, sweep->allocator, sweep->phase);
        if (sweep->covered < tried)
            unchecked_add(
                &result->unchecked, "allocation sites",
                "%" PRId64 " of %" PRId64
                " call sites (%s, %s) were not reached again, or another finding hid what followed.",
                tried - sweep->covered, sweep->sites, sweep->allocator, sweep->phase);
    }
}

void verdict_be_strict(struct result *result)
{
    if (result->verdict != VERDICT_PASS || !result->complete || !result->unchecked.count)
        return;
    result->verdict = VERDICT_BROKEN;
    text_set(&result->reason, "Not everything was checked, and --strict asks for that.");
}

void verdict_judge(struct result *result, const struct known *known, bool partial)
{
    bool failed = false, broken = result->verdict == VERDICT_BROKEN || !result->complete;
    list_foreach (finding, result->findings)
        failed |= verdict_mark_finding(finding, &result->expect, known);
    findings_rank(&result->findings);
    objects_free(&result->missing);
    if (result->verdict == VERDICT_SKIPPED)
        return;
    bool whole = !partial && !broken;
    if (whole && result->unchecked.items)
        list_untried_sites(result);
    list_foreach (expectation, result->expect)
        if (whole && !is_met(expectation, &result->findings))
            list_add(&result->missing, object_copy(expectation));
    result->verdict = failed || result->missing.count ? VERDICT_FAIL : broken ? VERDICT_BROKEN : VERDICT_PASS;
}

static bool run_has_id(const struct summary *summary, const char *id)
{
    list_foreach (result, summary->scenarios)
        list_foreach (finding, result->findings)
            if (finding_has_id(finding, id))
                return true;
    return false;
}

void verdict_note_stale_known(struct summary *summary, const struct known *known)
{
    if (!known || summary_is_partial(summary) || !summary->complete)
        return;
    list_foreach (entry, known->entries)
        if (!run_has_id(summary, entry->id))
            strings_add_once(&summary->notes,
                             "%s:%" PRId64 ": known finding %s matched nothing in this run (%s).",
                             known->path, entry->line, entry->id, entry->reason);
}

enum exit_status verdict_exit_status(const struct summary *summary)
{
    bool failed = false, tested = false, whole = summary->complete;
    list_foreach (result, summary->scenarios) {
        if (result->bad_input)
            return EXIT_USAGE;
        if (result->verdict == VERDICT_SKIPPED)
            continue;
        tested = true;
        failed |= result->verdict == VERDICT_FAIL;
        whole &= result->verdict == VERDICT_PASS && result->complete;
    }
    return failed ? EXIT_FINDING : tested && whole ? EXIT_AS_EXPECTED : EXIT_UNTESTED;
}
