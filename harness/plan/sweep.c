#include "plan/sweep.h"

#include <stdlib.h>
#include <string.h>

static void set_step(struct trial *trial, enum fault_phase phase)
{
    trial->mix.oom.mode = FAULT_NTH;
    trial->mix.oom.phase = phase;
    trial->mix.steps = 0;
    trial->passes = 1;
    trial->seconds = 0;
    trial->fresh = trial->finalize = trial->measure_memory = false;
}

static void add_sites(struct sweep *sweep, enum fault_phase phase)
{
    log_foreach (&sweep->logs[phase], event, RECORD_SITE) {
        const uint64_t *values = event->record.values;
        sweep->sites = g_realloc_n(sweep->sites, sweep->site_count + 1, sizeof *sweep->sites);
        sweep->sites[sweep->site_count++] = (struct site){
            values[2], values[1] & INT64_MAX, values[3] & UINT32_MAX, values[4] & UINT32_MAX, phase, event};
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return a->phase != b->phase ? (int)b->phase - (int)a->phase : (a->hash > b->hash) - (a->hash < b->hash);
}

void sweep_count(struct sweep *sweep, struct runner *runner, const struct trial *base)
{
    for (enum fault_phase phase = PHASE_FIRST; phase <= PHASE_WARM; phase++) {
        bool wanted = base->mix.program.count
                          ? phase == PHASE_FIRST
                          : base->mix.oom.phase == PHASE_BOTH || base->mix.oom.phase == phase;
        if (!wanted)
            continue;
        struct trial census = *base;
        struct outcome outcome;
        set_step(&census, phase);
        census.census = true;
        census.echo = false;
        struct observation seen = observe_without_outputs(runner, &census, &outcome);
        sweep->logs[phase] = outcome.root;
        outcome.root = (struct process_log){0};
        add_sites(sweep, phase);
        observation_free(&seen);
        outcome_free(&outcome);
    }
    if (sweep->site_count)
        qsort(sweep->sites, sweep->site_count, sizeof *sweep->sites, compare_sites);
    sweep->counted = true;
}

const struct site *sweep_next(struct sweep *sweep, bool repeats, struct trial *trial)
{
    for (size_t passed = 0; passed < sweep->site_count; passed++) {
        if (sweep->at == sweep->site_count) {
            sweep->at = 0;
            sweep->round++;
        }
        if (sweep->round > 0 && !repeats)
            break;
        const struct site *site = &sweep->sites[sweep->at++];
        if (sweep->round >= site->count)
            continue;
        set_step(trial, site->phase);
        trial->mix.oom.site = site->hash;
        /* The largest request first, and then the others in order. */
        trial->mix.oom.nth = sweep->round == 0 ? site->largest_occurrence
                                               : sweep->round + (sweep->round >= site->largest_occurrence);
        return site;
    }
    return NULL;
}

void sweep_free(struct sweep *sweep)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        log_free(&sweep->logs[phase]);
    free(sweep->sites);
}

static json_t *entry_for(json_t *result, enum allocator allocator, enum fault_phase phase)
{
    json_t *sweeps = json_list(result, "sweeps"), *entry;
    size_t i;
    json_array_foreach (sweeps, i, entry)
        if (strcmp(json_get_text(entry, "allocator"), allocator_names[allocator]) == 0 &&
            strcmp(json_get_text(entry, "phase"), fault_phase_names[phase]) == 0)
            return entry;
    entry = json_pack("{sssssisisis[]}", "allocator", allocator_names[allocator], "phase",
                      fault_phase_names[phase], "allocations", 0, "sites", 0, "covered", 0, "results");
    json_array_append_new(sweeps, entry);
    return entry;
}

void sweep_describe(const struct sweep *sweep, enum allocator allocator, json_t *result)
{
    for (enum fault_phase phase = PHASE_FIRST; phase <= PHASE_WARM; phase++) {
        json_int_t allocations = 0, sites = 0;
        for (size_t i = 0; i < sweep->site_count; i++) {
            allocations += sweep->sites[i].phase == phase ? (json_int_t)sweep->sites[i].count : 0;
            sites += sweep->sites[i].phase == phase;
        }
        if (sites) {
            json_object_set_new(entry_for(result, allocator, phase), "allocations",
                                json_integer(allocations));
            json_object_set_new(entry_for(result, allocator, phase), "sites", json_integer(sites));
        }
    }
}

static json_t *new_row(const struct site *site, json_t *name)
{
    struct trace trace = trace_make(site->event);
    int culprit = diagnose_allocation_culprit(&trace, NULL);
    /* In the interpreter's own code, the first frame past the allocator says most. */
    for (int at = 0; culprit < 0 && at < trace.count; at++)
        if (*trace_function(&trace, at) && !strcasestr(trace_function(&trace, at), "alloc"))
            culprit = at;
    const json_t *frame = trace_frame(&trace, culprit < 0 ? 0 : culprit);
    json_t *row =
        json_pack("{sOsO?sO?sIss}", "site", name, "function", json_object_get(frame, "function"), "module",
                  json_object_get(frame, "module"), "size", (json_int_t)site->size, "outcome", "not-reached");
    trace_free(&trace);
    return row;
}

void sweep_record(const struct site *site, enum allocator allocator, const char *outcome, json_t *result)
{
    json_t *entry = entry_for(result, allocator, site->phase), *results = json_list(entry, "results"),
           *row = NULL;
    json_t *name = json_textf("%016llx", (unsigned long long)site->hash);
    size_t i;
    json_array_foreach (results, i, row)
        if (json_equal(json_object_get(row, "site"), name))
            break;
    if (i == json_array_size(results))
        json_array_append_new(results, row = new_row(site, name));
    json_decref(name);
    bool was_reached = strcmp(json_get_text(row, "outcome"), "not-reached") != 0;
    if (!was_reached && strcmp(outcome, "not-reached") != 0)
        json_add_integer(entry, "covered", 1);
    if (!was_reached || diagnose_harm_rank(outcome) > diagnose_harm_rank(json_get_text(row, "outcome")))
        json_object_set_new(row, "outcome", json_string(outcome));
}
