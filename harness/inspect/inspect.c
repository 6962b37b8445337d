#include "inspect/inspect.h"

#include "detect/detectors.h"
#include "inspect/account.h"
#include "inspect/fatal_signal.h"
#include "inspect/testimony.h"
#include "inspect/thread_states.h"
#include "inspect/waits.h"
#include "results/verdict.h"
#include "util/clock.h"
#include "util/files.h"

#define LOOK_INTERVAL 0.002

enum { LOOKS = 5 };

struct look {
    struct still *still;
    struct unwinder *unwinder;
};

/* A live process stands still for this, so names are looked up afterwards. */
static void read_still(void *argument)
{
    const struct look *look = argument;
    struct still *still = look->still;
    list_foreach (thread, still->target->threads) {
        if (still->threads.count == MAX_INSPECTED_THREADS) {
            still_reach(still, LIMIT_INSPECTED_THREADS);
            break;
        }
        *list_add(&still->threads, g_new(struct still_thread, 1)) =
            (struct still_thread){thread, .native = unwinder_unwind(look->unwinder, &thread->cpu)};
    }
    fatal_signal_read(still, look->unwinder);
    thread_states_read(still);
    waits_read(still);
}

static bool take_still(struct still *still, struct refusal *refusal)
{
    struct target *target = still->target;
    struct look look = {still, unwinder_new(still->libraries, still->python->library)};
    bool ok = target->kind->hold(target, read_still, &look, refusal);
    for (int looks = 1; ok && target->kind->is_live && still->gil_state == GIL_IS_UNKNOWN && looks < LOOKS;
         looks++) {
        still_free(still);
        clock_sleep(LOOK_INTERVAL);
        ok = target->kind->hold(target, read_still, &look, refusal);
    }
    unwinder_free(look.unwinder);
    /* One that was left to sleep may have woken meanwhile. */
    list_foreach (thread, still->threads)
        if (!thread->is->cpu.is_asleep)
            thread->activity = ACTIVITY_RUNNING;
    return ok;
}

/* Every wait is in the C library, so without it nothing can be said. */
static bool has_c_library(const struct libraries *libraries, const char *name, struct refusal *refusal)
{
    list_foreach (library, libraries->all)
        if (text_starts_with_any(path_name(library->path), WORDS("libc.so", "libc-2.")))
            return library_open(library, libraries->target) ||
                   error_set(refusal->err, "%s can't be read without %s, which %s", name, library->path,
                             library_fault(library));
    return error_set(refusal->err,
                     "%s does not use glibc, whose locks are the only ones that gilroy can read", name);
}

static void take_findings(struct result *result, const struct trial_evidence *evidence)
{
    AUTO(observation) seen = {.sightings = detect_findings(evidence)};
    list_foreach (sighting, seen.sightings)
        list_add(&result->findings, g_steal_pointer(&sighting->finding))->hits = 1;
}

struct result *inspect_target(struct target *target, const char *core, struct refusal *refusal)
{
    double began = clock_seconds();
    g_autofree char *name = core ? g_strdup(core) : g_strdup_printf("process %d", target->pid);
    AUTO(libraries) libraries = libraries_list(target);
    struct python python;
    AUTO(still) still = {target, &libraries, .python = &python};
    if (!python_find(&python, &libraries, name, refusal) || !has_c_library(&libraries, name, refusal) ||
        !take_still(&still, refusal))
        return NULL;
    AUTO(trial_evidence) evidence = testimony_take(&still);
    struct result *result = NEW(result, path_name(name), .verdict = VERDICT_PASS, .complete = true,
                                .next_trial = -1, .trials = 1, .unchecked = NOTHING_UNCHECKED);
    take_findings(result, &evidence);
    account_give(result, &still, &evidence, core);
    result->clean_trials = !result->findings.count;
    result->seconds = clock_seconds() - began;
    verdict_judge(result, NULL, false);
    return result;
}
