#include "campaign/against.h"

#include "campaign/cost.h"
#include "campaign/presence.h"
#include "results/finding_record.h"
#include "results/verdict.h"
#include "subject/kinds.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"

#define TIMING_SECONDS 5.0

struct scenario *against_old_scenario(const struct scenario *scenario)
{
    struct scenario bare = *scenario;
    bare.golden = bare.old_outputs = NULL;
    return object_new(object_shape(scenario), &bare);
}

bool against_can_run(const struct scenario *scenario, const struct campaign_options *options)
{
    AUTO(subject) subject;
    return subject_open(&subject, subject_kind_of(scenario), scenario,
                        (struct subject_options){.python = options->python}, IGNORED) == VERDICT_PASS;
}

static struct result *without_baseline(const struct scenario *scenario, const struct result *old)
{
    struct result *result =
        NEW(result, scenario->name, scenario->file,
            old->verdict == VERDICT_SKIPPED ? old->verdict : VERDICT_BROKEN, .bad_input = old->bad_input,
            .complete = old->complete, .unchecked = NOTHING_UNCHECKED);
    if (old->complete)
        text_setf(&result->reason, "In the old environment: %s", old->reason);
    return result;
}

static const struct finding *most_worth_bisecting(const struct result *result)
{
    list_foreach (finding, result->findings)
        if (finding->folder && (finding_has_presence(finding, PRESENCE_NEW) ||
                                (finding_has_presence(finding, PRESENCE_UNDECIDED) && !finding->minor)))
            return finding;
    list_foreach (finding, result->against->findings)
        if (finding->folder && finding_has_presence(finding, PRESENCE_GONE))
            return finding;
    return NULL;
}

static void name_suspects(const struct scenario *scenario, struct result *result)
{
    const struct finding *finding = most_worth_bisecting(result);
    const char *path = scenario->workload ? scenario->workload : scenario->program.items[0];
    g_autofree char *source = file_read(path, MAX_DOCUMENT_BYTES, NULL, IGNORED);
    against_put_imported_first(result->against, source ? source : "");
    if (finding)
        against_name_suspects(result->against, finding, source ? source : "");
}

/* What both environments have fails no run, but it may have kept all else from showing. */
static void list_gaps(struct result *result)
{
    const struct against *against = result->against;
    list_foreach (finding, against->findings)
        if (finding_has_presence(finding, PRESENCE_UNDECIDED) && !finding->minor)
            unchecked_add(&result->unchecked, "gone findings", "%s may still be there: %s", finding->id,
                          finding->title);
    list_foreach (finding, result->findings) {
        if (!finding_has_presence(finding, PRESENCE_BOTH) || finding->kind->survivable || finding->minor ||
            finding->expected || finding->hits < result->trials)
            continue;
        unchecked_add(&result->unchecked, "steps",
                      "Every trial met %s, which both environments have, and that may hide a change.",
                      finding->id);
        if (!against->outputs && !against->after && !result->reason)
            text_set(&result->reason, "Nothing was compared, since every trial ended in a finding that both "
                                      "environments have.");
    }
}

static void judge_again(struct result *result, const struct campaign_options *options)
{
    result->complete = !interrupt_received();
    result->verdict = result->reason ? VERDICT_BROKEN : VERDICT_PASS;
    /* The campaign knew whether an expected finding had a fair chance. */
    verdict_judge(result, options->known, !result->missing.count);
    if (options->strict)
        verdict_be_strict(result);
    struct error err;
    list_foreach (finding, result->findings)
        if (!finding_record_update(options->run_folder, finding, result->trials, &err))
            strings_add_once(&result->notes, "%s", err.message);
}

static void compare(const struct scenario *scenario, const struct campaign_options *options,
                    const struct baseline *old, struct result *result)
{
    double began = clock_seconds();
    AUTO(environment_changes) changes = environment_compare(old->result->environment, result->environment);
    AUTO_OBJECT struct against *against =
        NEW(against, old->result->environment, old->result->trials,
            result->against ? result->against->outputs : 0, .changes = changes);
    object_set(&result->against, against);
    presence_decide(result, options->run_folder, old->result, old->run_folder);
    cost_compare(scenario, options,
                 options->duration > 0 ? (1 - 2 * AGAINST_SHARE) * options->duration : TIMING_SECONDS,
                 result);
    name_suspects(scenario, result);
    if (!interrupt_received())
        list_gaps(result);
    judge_again(result, options);
    result->seconds += clock_seconds() - began;
}

struct result *against_run(const struct scenario *scenario, const struct campaign_options *options,
                           const struct baseline *old)
{
    if (old->result->reason || !old->result->complete)
        return without_baseline(scenario, old->result);
    AUTO_OBJECT struct scenario *held = against_old_scenario(scenario);
    held->old_outputs = scenario->workload ? g_strdup(old->outputs) : NULL;
    /* Which findings fail the run is known only at the end. */
    struct campaign_options own = *options;
    own.fail_fast = own.strict = false;
    own.duration *= AGAINST_SHARE;
    struct result *result = campaign_run(held, &own);
    if (result->complete && result->environment && result->trials)
        compare(held, options, old, result);
    return result;
}
