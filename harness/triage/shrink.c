#include "triage/shrink.h"

#include "util/clock.h"
#include "util/interrupt.h"

enum { TRIES = 20, LEAST_TRIES = 3, ENOUGH_HITS = 4 };
#define CONTROL_SECONDS 15.0

struct shrinker {
    const struct rerunner *rerunner;
    const struct finding *finding;
    struct trial *best;
    struct strings sentences;
    int needed;      /* hits that keep a candidate */
    int hits, tries; /* of the last control */
};

static bool recurs(struct shrinker *shrinker, const struct trial *candidate, int needed)
{
    double began = clock_seconds();
    shrinker->hits = shrinker->tries = 0;
    while (shrinker->tries < TRIES && shrinker->hits < needed && !interrupt_received() &&
           (shrinker->tries < LEAST_TRIES || clock_seconds() - began < CONTROL_SECONDS)) {
        struct trial trial = *candidate;
        trial.fresh = false;
        if (shrinker->tries && !trial.mix.oom.site)
            trial.seed = trial_seed(candidate->seed, "shrink", shrinker->tries);
        AUTO(observation) seen = rerun(shrinker->rerunner, &trial);
        shrinker->hits += observation_find(&seen, shrinker->finding) != NULL;
        shrinker->tries++;
    }
    return shrinker->hits >= needed || (shrinker->hits > 0 && shrinker->hits == shrinker->tries);
}

static bool try_instead(struct shrinker *shrinker, const struct trial *candidate)
{
    bool kept = recurs(shrinker, candidate, shrinker->needed);
    if (kept)
        *shrinker->best = *candidate;
    return kept;
}

/* Tries the candidate, and says what that shows: "does not need churn", or "needs churn: 0 of 20 without it".
 */
static void control(struct shrinker *shrinker, const struct trial *candidate, const char *what,
                    const char *instead)
{
    if (try_instead(shrinker, candidate))
        strings_add_once(&shrinker->sentences, "does not need %s", what);
    else
        strings_add_once(&shrinker->sentences, "%s %s: %d of %d %s",
                         shrinker->hits ? "is likelier with" : "needs", what, shrinker->hits, shrinker->tries,
                         instead);
}

static void shrink_threads(struct shrinker *shrinker)
{
    struct trial candidate = *shrinker->best;
    if (candidate.mix.churn_threads) {
        candidate.mix.churn_threads = 0;
        control(shrinker, &candidate, "churn", "without it");
    }
    candidate = *shrinker->best;
    candidate.mix.churn_threads = 1;
    if (shrinker->best->mix.churn_threads > 1)
        try_instead(shrinker, &candidate);
    int hits_with_fewer = 0, tries_with_fewer = 0, fewer = 0;
    for (int threads = 1; threads < shrinker->best->mix.inference_threads;
         threads += threads < 4 ? 1 : threads) {
        candidate = *shrinker->best;
        candidate.mix.inference_threads = threads;
        if (try_instead(shrinker, &candidate))
            break;
        fewer = threads;
        hits_with_fewer = shrinker->hits;
        tries_with_fewer = shrinker->tries;
    }
    if (fewer)
        strings_add_once(&shrinker->sentences, "%s %d inference threads: %d of %d with %d",
                         hits_with_fewer ? "is likelier with" : "needs",
                         shrinker->best->mix.inference_threads, hits_with_fewer, tries_with_fewer, fewer);
    else if (shrinker->best->traits->takes_steps)
        strings_add(&shrinker->sentences, "needs only 1 inference thread");
}

static void shrink_settings(struct shrinker *shrinker)
{
    struct trial candidate = trial_without_faults(shrinker->best);
    if (trial_has_faults(shrinker->best))
        control(shrinker, &candidate, "a failed allocation", "without one");
    candidate = *shrinker->best;
    candidate.way = WAY_NONE;
    g_autofree char *provocation = g_strdup_printf("`provoke: [%s]`", ways[shrinker->best->way].name);
    if (shrinker->best->way)
        control(shrinker, &candidate, provocation, "without it");
    candidate = *shrinker->best;
    candidate.mix.memory_checks = false;
    if (shrinker->best->mix.memory_checks)
        control(shrinker, &candidate, "memory checks", "without them");
    candidate = *shrinker->best;
    candidate.mix.host = HOST_NATIVE;
    g_autofree char *what = g_strdup_printf("`host: %s`", host_names[shrinker->best->mix.host]);
    if (shrinker->best->mix.host != HOST_NATIVE)
        control(shrinker, &candidate, what, "with `host: native`");
}

static void shrink_schedule(struct shrinker *shrinker)
{
    struct trial candidate = *shrinker->best;
    candidate.mix.schedule = SCHEDULE_PLAIN;
    candidate.mix.switch_interval = 0;
    g_autofree char *what =
        shrinker->best->mix.schedule == SCHEDULE_PLAIN
            ? g_strdup("a short switch interval")
            : g_strdup_printf("`schedule: %s`", schedule_names[shrinker->best->mix.schedule]);
    if (!trial_is_concurrent(&candidate))
        *shrinker->best = candidate;
    else if (shrinker->best->mix.schedule != SCHEDULE_PLAIN || shrinker->best->mix.switch_interval > 0)
        control(shrinker, &candidate, what, "with plain threads");
}

static void shrink_cases(struct shrinker *shrinker)
{
    struct trial *best = shrinker->best;
    size_t count = knowledge_case_count(shrinker->rerunner->knowledge);
    if (count < 2)
        return;
    for (; !best->mix.order.count && best->order_length < count; best->order_length++)
        best->order[best->order_length] = (uint16_t)best->order_length;
    for (size_t at = best->order_length; at-- > 0 && best->order_length > 1;) {
        struct trial candidate = *best;
        memmove(candidate.order + at, candidate.order + at + 1,
                (--candidate.order_length - at) * sizeof *candidate.order);
        try_instead(shrinker, &candidate);
    }
    strings_add_once(&shrinker->sentences,
                     best->order_length == 1 ? "needs only %zu case" : "needs %zu cases in turn",
                     best->order_length);
}

static void shrink_steps(struct shrinker *shrinker)
{
    if (!shrinker->best->traits->takes_steps || !shrinker->best->mix.steps)
        return;
    for (int64_t steps = 1; steps < shrinker->best->mix.steps; steps *= 2) {
        struct trial candidate = *shrinker->best;
        candidate.mix.steps = steps;
        try_instead(shrinker, &candidate);
    }
    int64_t least = shrinker->best->mix.steps;
    strings_add_once(&shrinker->sentences, "shows within %" PRId64 " step%s", least, least == 1 ? "" : "s");
}

struct strings shrink_trial(const struct rerunner *rerunner, struct trial *trial,
                            const struct finding *finding)
{
    struct shrinker shrinker = {rerunner, finding, .best = trial};
    /* A smaller scenario that hardly ever fails is no use, so a frequent finding must stay frequent. */
    recurs(&shrinker, shrinker.best, 2 * ENOUGH_HITS);
    shrinker.needed = shrinker.hits > 2 ? shrinker.hits / 2 : 1;
    shrink_settings(&shrinker);
    shrink_threads(&shrinker);
    shrink_schedule(&shrinker);
    shrink_cases(&shrinker);
    shrink_steps(&shrinker);
    return shrinker.sentences;
}
