#include "results/result.h"

static const struct member part_count_members[] = {MEMBER(part_count, name, ALWAYS),
                                                   MEMBER(part_count, trials, ALWAYS)};
DEFINE_SHAPE(part_count);

static const struct member site_result_members[] = {
    MEMBER(site_result, site, OPTIONAL),
    MEMBER(site_result, function, NULLABLE),
    MEMBER(site_result, module, NULLABLE),
    MEMBER(site_result, size, ALWAYS),
    CHOICE(site_result, outcome, harm_names, ALWAYS),
};
DEFINE_SHAPE(site_result);

static const struct member sweep_result_members[] = {
    MEMBER(sweep_result, allocator, ALWAYS),   MEMBER(sweep_result, phase, ALWAYS),
    MEMBER(sweep_result, allocations, ALWAYS), MEMBER(sweep_result, sites, ALWAYS),
    MEMBER(sweep_result, covered, ALWAYS),     OBJECTS(sweep_result, results, site_result, ALWAYS),
};
DEFINE_SHAPE(sweep_result);

static const struct member gone_finding_members[] = {
    MEMBER(gone_finding, id, ALWAYS),
    MEMBER(gone_finding, kind, ALWAYS),
    MEMBER(gone_finding, title, ALWAYS),
    OBJECTS(gone_finding, runs, past_run, ALWAYS),
};
DEFINE_SHAPE(gone_finding);

static const struct member result_history_members[] = {OBJECTS(result_history, gone, gone_finding, ALWAYS)};
DEFINE_SHAPE(result_history);

static const struct member result_members[] = {
    MEMBER(result, name, ALWAYS),
    MEMBER(result, file, NULLABLE),
    CHOICE(result, verdict, WORDS("broken", "pass", "fail", "skipped"), ALWAYS),
    MEMBER(result, reason, OPTIONAL),
    MEMBER(result, bad_input, OPTIONAL),
    MEMBER(result, complete, ASSUMED),
    MEMBER(result, next_trial, UNLESS_NEGATIVE),
    MEMBER(result, done_ahead, OPTIONAL),
    MEMBER(result, planned_trials, OPTIONAL),
    MEMBER(result, trials, ALWAYS),
    MEMBER(result, clean_trials, ALWAYS),
    MEMBER(result, steps, ALWAYS),
    MEMBER(result, seconds, ALWAYS),
    MEMBER(result, seconds_in_steps, OPTIONAL),
    OBJECTS(result, findings, finding, ALWAYS),
    OBJECTS(result, expect, expectation, OPTIONAL),
    OBJECTS(result, missing, expectation, OPTIONAL),
    OBJECT(result, environment, environment, OPTIONAL),
    MAP(result, parts, part_count, OPTIONAL),
    OBJECTS(result, sweeps, sweep_result, OPTIONAL),
    MEMBER(result, notes, OPTIONAL),
    OBJECTS(result, unchecked, unchecked, OPTIONAL),
    OBJECTS(result, margins, margin, OPTIONAL),
    OBJECT(result, history, result_history, OPTIONAL),
    OBJECT(result, against, against, OPTIONAL),
    OBJECT(result, inspection, inspection, OPTIONAL),
};
DEFINE_SHAPE(result);

bool result_is_unfinished(const struct result *result)
{
    return !result->complete && (result->verdict == VERDICT_PASS ||
                                 (result->verdict == VERDICT_BROKEN && !(result->reason && *result->reason)));
}

void result_count_part(struct result *result, const char *name, int64_t trials)
{
    struct part_count *part = objects_find(result->parts, name);
    if (!part)
        part = list_add(&result->parts, NEW(part_count, .name = name));
    part->trials = (int64_t)((uint64_t)part->trials + (uint64_t)trials);
}

struct sweep_result *result_sweep(struct result *result, const char *allocator, const char *phase)
{
    list_foreach (sweep, result->sweeps)
        if (text_equals(sweep->allocator, allocator) && text_equals(sweep->phase, phase))
            return sweep;
    return list_add(&result->sweeps, NEW(sweep_result, .allocator = allocator, .phase = phase));
}

void sweep_result_add(struct sweep_result *sweep, const struct site_result *tried)
{
    struct site_result *kept = tried->site ? objects_find(sweep->results, tried->site) : NULL;
    sweep->covered += tried->outcome != HARM_NOT_REACHED && (!kept || kept->outcome == HARM_NOT_REACHED);
    if (!kept)
        list_add(&sweep->results, object_copy(tried));
    else if (harm_is_worse(tried->outcome, kept->outcome))
        kept->outcome = tried->outcome;
}
