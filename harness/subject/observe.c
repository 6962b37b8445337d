#include "subject/observe.h"

#include <stdlib.h>
#include <string.h>

#include "process/scratch.h"
#include "results/finding.h"
#include "subject/outputs.h"
#include "subject/pytest.h"
#include "subject/references.h"
#include "util/files.h"
#include "util/subprocess.h"

void sighting_free(struct sighting *sighting)
{
    json_decref(sighting->finding);
    json_decref(sighting->symptom);
    wrong_output_free(sighting->wrong);
    *sighting = (struct sighting){0};
}

void observation_free(struct observation *observation)
{
    for (size_t i = 0; i < observation->sightings.count; i++)
        sighting_free(&observation->sightings.items[i]);
    free(observation->sightings.items);
    free(observation->broken);
    *observation = (struct observation){0};
}

struct sighting *observation_find_kind(const struct observation *observation, const char *kind)
{
    for (size_t i = 0; i < observation->sightings.count; i++)
        if (draft_is(observation->sightings.items[i].finding, kind))
            return &observation->sightings.items[i];
    return NULL;
}

struct sighting *observation_find(const struct observation *observation, const json_t *finding)
{
    for (size_t i = 0; i < observation->sightings.count; i++)
        if (json_finding_is_same(observation->sightings.items[i].finding, finding))
            return &observation->sightings.items[i];
    /* Neither a race that crashes nor a hang keeps to one place. */
    if (json_get_flag(finding, "wanders") || draft_is(finding, "hang"))
        return observation_find_kind(observation, json_get_text(finding, "kind"));
    return NULL;
}

static void learn_cases(struct subject *subject, const struct process_log *log)
{
    bool known = subject->sources.count > 0;
    if (!log->header.case_count)
        return;
    if (!known)
        strings_add(&subject->sources, subject->scenario->workload);
    log_foreach (log, event, RECORD_SOURCE)
        if (subject->sources.count < MAX_SOURCES && !strings_contain(&subject->sources, event_text(event, 0)))
            strings_add(&subject->sources, event_text(event, 0));
    if (known)
        return;
    if (log_first(log, RECORD_CASE))
        json_array_clear(subject->cases);
    log_foreach (log, event, RECORD_CASE) {
        json_t *params = json_loads(event_text(event, 0), JSON_DECODE_ANY, NULL);
        /* A case that is no mapping, or that JSON can't hold, still needs a name. */
        if (!json_is_object(params))
            params = json_pack("{so}", "case",
                               params ? params : json_integer((json_int_t)json_array_size(subject->cases)));
        json_array_append_new(subject->cases, params);
    }
}

static void learn(struct subject *subject, const struct trial *trial, const struct outcome *outcome)
{
    const struct process_header *header = &outcome->root.header;
    if (subject->scenario->workload)
        learn_cases(subject, &outcome->root);
    if (!outcome->forked && outcome->ending != ENDED_IN_HANG &&
        (subject->cold_start <= 0 || trial->own_caches))
        subject->cold_start = outcome->seconds;
    if (outcome->ending == ENDED_BY_ITSELF && header->warmed && outcome->longest_gap > subject->longest_gap &&
        !trial_is_concurrent(trial) && !trial->mix.memory_checks && !trial->census)
        subject->longest_gap = outcome->longest_gap;
    if (outcome->ending == ENDED_BY_ITSELF && header->warmed && subject->longest_gap <= 0)
        subject->longest_gap = outcome->longest_gap;
    subject->all_cases_timed |= outcome->ending == ENDED_BY_ITSELF && header->warmed && !trial->order_length;
    subject->has_hung |= outcome->ending == ENDED_IN_HANG;
#define LIMIT_ROW(limit, name, value, words) {words, name},
    static const struct {
        const char *words;
        int value;
    } rows[] = {LIMITS(LIMIT_ROW)};
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        if (header->limits & LIMIT_BIT(limit) && rows[limit].words) {
            g_autofree char *note = g_strdup_printf(rows[limit].words, rows[limit].value);
            subject_note(subject, "%s", note);
        }
    }
}

/* A library built with ASan needs its runtime loaded before everything else. Returns whether to try again. */
static bool add_sanitizer(struct runner *runner, const struct outcome *outcome)
{
    const struct event *broken = log_first(&outcome->root, RECORD_BROKEN);
    if (runner->subject->sanitizer || !outcome->output ||
        !(strstr(outcome->output, "ASan runtime does not come first") ||
          (broken && strstr(event_text(broken, 0), "undefined symbol: __asan"))))
        return false;
    struct error ignored;
    const char *chosen = getenv("CC"), *compiler = chosen && !strchr(chosen, ' ') ? chosen : "cc";
    runner->subject->sanitizer = subprocess_output(
        &(struct subprocess){.argv = WORDS(compiler, "-print-file-name=libasan.so")}, &ignored);
    runner_stop(runner);
    return runner->subject->sanitizer && path_exists(runner->subject->sanitizer);
}

static char *why_broken(const struct outcome *outcome)
{
    const struct process_log *log = &outcome->root;
    if (log_first(log, RECORD_BROKEN))
        return g_strdup(event_text(log_first(log, RECORD_BROKEN), 0));
    if (log->header.stage != STAGE_STARTING || log_first(log, RECORD_CRASH))
        return NULL;
    const char *said = outcome->output ? outcome->output : "";
    return g_strdup_printf("Python did not start with gilroy's probe inside.%s%s", *said ? " It said:\n" : "",
                           said);
}

struct observation observe_without_outputs(struct runner *runner, const struct trial *trial,
                                           struct outcome *outcome)
{
    struct subject *subject = runner->subject;
    struct observation seen = {.after_fault = "not-reached"};
    struct error err;
    bool ran = runner_run(runner, trial, outcome, &err);
    if (ran && add_sanitizer(runner, outcome)) {
        outcome_free(outcome);
        ran = runner_run(runner, trial, outcome, &err);
    }
    seen.interrupted = ran && outcome->ending == ENDED_BY_INTERRUPT;
    if (seen.interrupted || (seen.broken = ran ? why_broken(outcome) : g_strdup(err.message)))
        return seen;
    learn(subject, trial, outcome);
    seen.forked = outcome->forked;
    seen.reached_shutdown = outcome->root.header.stage == STAGE_SHUTDOWN;
    seen.steps = outcome->root.header.steps;
    seen.steps_began = outcome->root.header.steps_began > 0 ? outcome->root.header.steps_began
                                                            : outcome->ended_at - outcome->seconds;
    seen.seconds = outcome->seconds;
    diagnose_trial(
        &seen.sightings, outcome,
        &(struct diagnosis_settings){subject->name, trial->mix.guard, trial->mix.program.count > 0});
    if ((seen.sightings.count || outcome->root.header.limits & LIMIT_BIT(LIMIT_OUTPUTS_DROPPED)) &&
        !scratch_has_room(&err)) {
        observation_free(&seen);
        seen.broken = g_strdup(err.message);
    }
    return seen;
}

static bool is_injected(const struct event *fault)
{
    return fault && fault->record.values[4];
}

/* Python code is not written to go on working after any one bytecode fails, and the standard library isn't.
 */
static bool only_python_code_gave_up(const struct event *fault, const struct sighting *sighting)
{
    if (!diagnose_request_is_small(fault) || draft_is(sighting->finding, "crash") ||
        draft_is(sighting->finding, "gil-violation") || strcmp(sighting->harm, "system-error") == 0)
        return false;
    struct trace trace = trace_make(fault);
    bool native = diagnose_allocation_culprit(&trace, NULL) >= 0;
    trace_free(&trace);
    for (uint32_t i = 0; native && i < fault->record.frame_count; i++)
        if (fault->frames[i].kind == MODULE_LIBRARY)
            return strstr(fault->frames[i].path, "/lib-dynload/") != NULL;
    return true;
}

/* One failure has one finding: the worst of what followed it. A clean exception is what should happen. */
static void judge_faults(const struct trial *trial, const struct process_log *log, struct observation *seen)
{
    struct sightings *list = &seen->sightings;
    struct sighting worst = {0};
    size_t kept = 0;
    log_foreach (log, fault, RECORD_FAULT)
        if (is_injected(fault))
            seen->after_fault = "recovered";
    for (size_t i = 0; i < list->count; i++) {
        struct sighting sighting = list->items[i];
        const struct event *fault = diagnose_fault_before(log, &sighting);
        if (!is_injected(fault)) {
            diagnose_real_oom(&sighting, log);
            list->items[kept++] = sighting;
            continue;
        }
        seen->after_fault = "exception";
        int rank = trial->lenient && only_python_code_gave_up(fault, &sighting)
                       ? 0
                       : diagnose_harm_rank(sighting.harm);
        if (rank > 0 && (!worst.finding || rank > diagnose_harm_rank(worst.harm))) {
            sighting_free(&worst);
            worst = sighting;
        } else {
            sighting_free(&sighting);
        }
    }
    if (worst.finding) {
        seen->after_fault = worst.harm;
        diagnose_as_oom(&worst, diagnose_fault_before(log, &worst), !trial->mix.oom.has_min_size);
        list->items[kept++] = worst;
    }
    list->count = kept;
}

/* Threads may hang in their very first step, which could also be compiling. Rather than wait for minutes,
 * this gives up early, times one calm step, and then knows how long to wait. */
static struct observation observe_at_unknown_pace(struct runner *runner, const struct trial *trial,
                                                  struct outcome *outcome)
{
    struct trial hurried = *trial;
    hurried.impatient = true;
    struct observation seen = observe_without_outputs(runner, &hurried, outcome);
    if (outcome->ending != ENDED_IN_HANG)
        return seen;
    observation_free(&seen);
    outcome_free(outcome);
    runner->subject->has_hung = false;
    references_get(runner->subject, 0);
    return observe_without_outputs(runner, trial, outcome);
}

struct observation observe(struct runner *runner, const struct trial *trial)
{
    if (pytest_is_program(&trial->mix) && !runner->extra_arguments)
        return pytest_observe(runner, trial);
    struct outcome outcome;
    bool unknown_pace = trial->mix.inference_threads > 1 && trial->mix.timeout <= 0 &&
                        runner->subject->longest_gap <= 0 && !runner->subject->has_hung;
    struct observation seen =
        (unknown_pace ? observe_at_unknown_pace : observe_without_outputs)(runner, trial, &outcome);
    if (!seen.broken && !seen.interrupted) {
        outputs_check(runner->subject, trial, &outcome, &seen);
        judge_faults(trial, &outcome.root, &seen);
        /* Whatever was not compared with a fresh process has not been judged. */
        seen.interrupted = campaign_interrupted() && log_first(&outcome.root, RECORD_OUTPUT);
    }
    outcome_free(&outcome);
    return seen;
}
