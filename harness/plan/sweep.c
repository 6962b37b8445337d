#include "plan/sweep.h"

void sweep_free(struct sweep *sweep)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        observation_free(&sweep->censuses[phase].seen);
    g_clear_pointer(&sweep->sites, g_array_unref);
}

static void set_step(struct trial *trial, enum fault_phase phase)
{
    trial->mix.oom.mode = FAULT_NTH;
    trial->mix.oom.phase = phase;
    trial->mix.steps = 0;
    trial->passes = 1;
    trial->seconds = 0;
    trial->fresh = trial->finalize = trial->measure_memory = false;
    trial->may_follow = phase == PHASE_WARM;
}

static void take_census(struct sweep *sweep, const struct rerunner *rerunner, struct trial trial,
                        enum fault_phase phase)
{
    struct census *census = &sweep->censuses[phase];
    set_step(&trial, phase);
    trial.census = trial.survey = true;
    trial.echo = false;
    census->seen = rerun(rerunner, &trial);
    log_foreach (evidence_root(&census->seen.evidence), event, RECORD_SITE) {
        struct site site = {event->record.as.site, phase, event};
        /* The trial may have damaged these, and they are summed and stored. */
        site.is.largest_size &= INT64_MAX;
        site.is.count &= UINT32_MAX;
        site.is.largest_occurrence &= UINT32_MAX;
        g_array_append_val(sweep->sites, site);
        census->allocations += (int64_t)site.is.count;
        census->sites++;
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    if (a->is.largest_size != b->is.largest_size)
        return a->is.largest_size < b->is.largest_size ? 1 : -1;
    return a->phase != b->phase ? (int)b->phase - (int)a->phase
                                : (a->is.hash > b->is.hash) - (a->is.hash < b->is.hash);
}

void sweep_count(struct sweep *sweep, const struct rerunner *rerunner, const struct trial *base)
{
    enum fault_phase wanted = base->traits->takes_steps ? base->mix.oom.phase : PHASE_FIRST;
    sweep->sites = g_array_new(false, false, sizeof(struct site));
    for (enum fault_phase phase = PHASE_FIRST; phase <= PHASE_WARM; phase++)
        if (wanted == PHASE_BOTH || wanted == phase)
            take_census(sweep, rerunner, *base, phase);
    g_array_sort(sweep->sites, compare_sites);
}

/* Whether a later step allocates there just as a first call does. */
static bool is_met_when_warm(const struct sweep *sweep, const struct site *site)
{
    log_foreach (evidence_root(&sweep->censuses[PHASE_WARM].seen.evidence), event, RECORD_SITE)
        if (event->record.as.site.hash == site->is.hash)
            return event->record.as.site.count == site->is.count;
    return false;
}

const struct site *sweep_next(struct sweep *sweep, bool repeats, struct trial *trial)
{
    for (size_t passed = 0; passed < sweep->sites->len; passed++) {
        if (sweep->at == sweep->sites->len) {
            sweep->at = 0;
            sweep->round++;
        }
        if (sweep->round > 0 && !repeats)
            break;
        const struct site *site = &g_array_index(sweep->sites, struct site, sweep->at++);
        uint64_t largest = site->is.largest_occurrence;
        if (sweep->round >= site->is.count)
            continue;
        set_step(trial, site->phase);
        trial->may_follow = is_met_when_warm(sweep, site);
        trial->mix.oom.site = site->is.hash;
        /* The largest request first, and then the others in order. */
        trial->mix.oom.nth = sweep->round == 0 ? largest : sweep->round + (sweep->round >= largest);
        return site;
    }
    return NULL;
}
