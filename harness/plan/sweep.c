#include "plan/sweep.h"

enum { NEAR_FRAMES = 6, TESTS_OF_A_SITE = 8 };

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

/* An extension's own, as opposed to what the interpreter allocates for Python code. */
static bool is_librarys(const struct event *event)
{
    uint32_t at = event_first_frame(event, false);
    return at < MIN(event->record.frame_count, NEAR_FRAMES) &&
           maker_of(event->frames[at].path) == MAKER_LIBRARY;
}

static size_t count_tests(const struct swept *swept, const struct site *site)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(swept->sites, GSIZE_TO_POINTER(site->is.hash)));
}

/* Returns whether it is still to be failed. */
static bool note_among_tests(struct swept *swept, const struct site *site)
{
    if (!swept->sites)
        swept->sites = g_hash_table_new(NULL, NULL);
    bool is_new = !g_hash_table_contains(swept->sites, GSIZE_TO_POINTER(site->is.hash));
    if (is_new)
        g_hash_table_insert(swept->sites, GSIZE_TO_POINTER(site->is.hash), NULL);
    swept->allocations += (int64_t)site->is.count;
    return count_tests(swept, site) < TESTS_OF_A_SITE;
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
        struct site site = {event->record.as.site, phase, event, sweep->swept && is_librarys(event)};
        /* The trial may have damaged these, and they are summed and stored. */
        site.is.largest_size &= INT64_MAX;
        site.is.count &= UINT32_MAX;
        site.is.largest_occurrence &= UINT32_MAX;
        if (!sweep->swept || note_among_tests(sweep->swept, &site))
            g_array_append_val(sweep->sites, site);
        census->allocations += (int64_t)site.is.count;
        census->sites++;
    }
    if (sweep->swept && sweep->swept->sites) {
        census->allocations = sweep->swept->allocations;
        census->sites = g_hash_table_size(sweep->swept->sites);
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    if (a->goes_first != b->goes_first)
        return b->goes_first - a->goes_first;
    if (a->is.largest_size != b->is.largest_size)
        return a->is.largest_size < b->is.largest_size ? 1 : -1;
    return a->phase != b->phase ? (int)b->phase - (int)a->phase
                                : (a->is.hash > b->is.hash) - (a->is.hash < b->is.hash);
}

void sweep_count(struct sweep *sweep, const struct rerunner *rerunner, const struct trial *base)
{
    enum fault_phase wanted = base->traits->takes_steps ? base->mix.oom.phase : PHASE_FIRST;
    if (base->traits->steps_tests) {
        sweep->swept = &rerunner->knowledge->swept[base->mix.oom.allocator];
        wanted = wanted == PHASE_BOTH ? PHASE_FIRST : wanted;
    }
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

/* A library that swallows a failure may give a wrong answer, which only some tests would notice. */
void sweep_learn(const struct sweep *sweep, const struct site *site, enum harm outcome)
{
    if (!sweep->swept)
        return;
    bool is_open = site->goes_first && (outcome == HARM_RECOVERED || outcome == HARM_NOT_REACHED);
    size_t tests = is_open ? count_tests(sweep->swept, site) + (sweep->round == 0) : TESTS_OF_A_SITE;
    g_hash_table_insert(sweep->swept->sites, GSIZE_TO_POINTER(site->is.hash), GSIZE_TO_POINTER(tests));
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
