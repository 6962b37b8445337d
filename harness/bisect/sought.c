#include "bisect/sought.h"

static bool fits(const struct criteria *criteria, const struct finding *finding)
{
    if (criteria->id && !finding_has_id(criteria->finding, criteria->id))
        return finding_has_id(finding, criteria->id);
    if (criteria->finding)
        return finding_is_same(criteria->finding, finding, criteria->likeness);
    return criteria->expect.count ? expectations_hold(&criteria->expect, finding) : !finding->minor;
}

struct findings sought_candidates(const struct criteria *criteria, const struct findings *findings)
{
    struct findings candidates = {0};
    struct finding *exact = criteria->id ? NULL : findings_find(findings, criteria->finding, SAME_ID);
    list_foreach (finding, *findings)
        if (exact ? finding == exact : fits(criteria, finding))
            list_add(&candidates, finding);
    return candidates;
}

struct finding *sought_first_new(const struct findings *candidates, const struct result *good,
                                 enum likeness likeness)
{
    list_foreach (candidate, *candidates) {
        bool is_old = false;
        for (size_t i = 0; good && i < good->findings.count; i++)
            is_old |=
                sought_matches(&(struct sought){candidate, *candidates, likeness}, good->findings.items[i]);
        if (!is_old)
            return candidate;
    }
    return NULL;
}

bool sought_matches(const struct sought *sought, const struct finding *finding)
{
    bool is_other_bug = findings_find(&sought->beside, finding, SAME_ID);
    return sought->finding &&
           finding_is_same(sought->finding, finding, is_other_bug ? SAME_ID : sought->likeness);
}

/* A trial that goes on still shows whether the sought bug is there. */
static bool ends_its_trial(const struct finding *finding)
{
    return finding->signal || !(finding->minor || finding->kind->survivable);
}

static void mention(struct mentions *list, const struct finding *finding)
{
    list_add(list, NEW(mention, finding->id, finding->kind->name, finding->title));
}

void sought_tally(const struct sought *sought, const struct result *result, bool as_one, struct batch *batch)
{
    int64_t hits = 0, ended = 0;
    list_foreach (finding, result->findings) {
        if (sought_matches(sought, finding)) {
            hits += CLAMP(finding->hits, 1, INT32_MAX);
            if (!finding_is_same(sought->finding, finding, SAME_ID))
                mention(&batch->renamed, finding);
        } else {
            ended += ends_its_trial(finding) ? finding->hits : 0;
            if (!finding->minor)
                mention(&batch->others, finding);
        }
    }
    batch->tries = MAX(result->trials, hits > 0);
    batch->hits = MIN(hits, batch->tries);
    int64_t rest = batch->tries - batch->hits;
    batch->clean = CLAMP(MAX(rest - ended, result->clean_trials), 0, rest);
    if (as_one) {
        batch->tries = batch->tries > 0;
        batch->hits = hits > 0;
        batch->clean = !hits && batch->clean > 0 && result->complete;
    }
    /* A campaign that broke still proves the bug by a hit, but never its absence. */
    if (hits)
        text_set(&batch->untestable, NULL);
    else if (batch->untestable)
        batch->clean = 0;
}

void sought_adapt_scenario(struct scenario *scenario, const struct finding *finding)
{
    /* A batch ends at its first unexpected finding. Some kinds are minor unless they are expected. */
    objects_free(&scenario->expect);
    if (finding->kind->minor) {
        struct expectation *expectation = list_add(&scenario->expect, NEW(expectation, .kind = {0}));
        strings_add(&expectation->kind, finding->kind->name);
    }
    /* Allocations are numbered and placed differently in each build, so one failure becomes a sweep. */
    if (scenario->oom.mode == FAULT_NTH) {
        scenario->oom.mode = FAULT_SWEEP;
        scenario->oom.nth = scenario->oom.site = 0;
    }
    if (sought_needs_whole_campaigns(scenario))
        scenario->trials = 0;
}

int64_t sought_round_up(const struct scenario *scenario, int64_t trials)
{
    int threads = scenario->inference_threads + scenario->churn_threads + scenario->oom_threads;
    bool in_turn = scenario->schedule == SCHEDULE_MIXED && (threads > 1 || scenario->program.count);
    int64_t round = in_turn ? MIXED_SCHEDULES : 1;
    return (trials + round - 1) / round * round;
}

bool sought_needs_whole_campaigns(const struct scenario *scenario)
{
    return scenario->plan || scenario->oom.mode == FAULT_SWEEP || scenario->schedule == SCHEDULE_RACES;
}
