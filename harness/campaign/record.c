#include "campaign/record.h"

#include "evidence/stacks.h"
#include "finding/allocation.h"

static struct sweep_result *sweep_of(struct result *result, const struct planned *planned,
                                     enum fault_phase phase)
{
    return result_sweep(result, allocator_names[planned->trial.mix.oom.allocator], fault_phase_names[phase]);
}

void record_plan(struct result *result, const struct planned *planned)
{
    for (enum fault_phase phase = PHASE_FIRST; planned->sweep && phase <= PHASE_WARM; phase++) {
        const struct census *census = &planned->sweep->censuses[phase];
        if (!census->sites)
            continue;
        sweep_of(result, planned, phase)->allocations = census->allocations;
        sweep_of(result, planned, phase)->sites = census->sites;
    }
}

static void name_site(struct site_result *tried, const struct site *site)
{
    AUTO(trace) trace = trace_of_event(site->event);
    int culprit = allocation_culprit(&trace, NULL, site->is.allocator == ALLOCATOR_DEVICE);
    /* In the interpreter's own code, the first frame past the allocator says most. */
    for (int at = 0; culprit < 0 && trace_frame(&trace, at); at++)
        if (*trace_function(&trace, at) && !strcasestr(trace_function(&trace, at), "alloc"))
            culprit = at;
    const struct frame *frame = trace_frame(&trace, MAX(culprit, 0));
    text_set(&tried->function, frame ? frame->function : NULL);
    text_set(&tried->module, frame ? frame->module : NULL);
}

static void record_site(struct sweep_result *sweep, const struct site *site, enum harm harm)
{
    struct short_text name = text_hex(site->is.hash);
    AUTO_OBJECT struct site_result *tried =
        NEW(site_result, name.text, .size = (int64_t)site->is.largest_size, .outcome = harm);
    if (!objects_find(sweep->results, tried->site))
        name_site(tried, site);
    sweep_result_add(sweep, tried);
}

void record_trial(struct result *result, const struct planned *planned, const struct observation *seen,
                  bool clean)
{
    result->trials++;
    result->steps += (int64_t)seen->steps;
    if (planned->trial.traits->takes_steps)
        result->seconds_in_steps += evidence_seconds_in_steps(&seen->evidence);
    result->clean_trials += clean;
    if (planned->part)
        result_count_part(result, planned->part->name, 1);
    if (planned->site)
        record_site(sweep_of(result, planned, planned->site->phase), planned->site,
                    seen->sightings.after_fault);
    /* It counts for the findings that it gave, and a resumed run has it again. */
    if (!seen->interrupted && !planned->is_of_round)
        record_done(result, planned->trial.number);
}

/* Its count where the trial is not there. */
static size_t place_ahead(const struct result *result, int64_t number)
{
    size_t at = 0;
    while (at < result->done_ahead.count && result->done_ahead.items[at] != number)
        at++;
    return at;
}

bool record_is_done(const struct result *result, int64_t number)
{
    return number < result->next_trial || place_ahead(result, number) < result->done_ahead.count;
}

void record_done(struct result *result, int64_t number)
{
    if (!record_is_done(result, number))
        list_add(&result->done_ahead, number);
    for (size_t at; (at = place_ahead(result, result->next_trial)) < result->done_ahead.count;
         result->next_trial++)
        list_remove(&result->done_ahead, at);
    if (!result->done_ahead.count)
        g_clear_pointer(&result->done_ahead.items, g_free);
}
