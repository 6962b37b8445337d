/* golden.c: `gilroy golden update` and `gilroy golden approve`. */
#include "compare/golden.h"
#include "campaign/store.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "subject/kinds.h"
#include "subject/references.h"
#include "util/files.h"
#include "util/interrupt.h"

struct arguments {
    const char *python, *variant, *golden;
};

#define AT(member) offsetof(struct arguments, member)

static const struct option_row options[] = {
    {"python", OPTION_TEXT, AT(python), "PATH", "update: the interpreter or environment (default: python3)"},
    {"variant", OPTION_TEXT, AT(variant), "NAME", "the variant to write, such as a GPU's name"},
    {"golden", OPTION_TEXT, AT(golden), "DIR",
     "approve: the goldens' folder, where the finding came from another machine"},
    {0},
};

/* Nothing is written until every case has run. */
static int record(struct subject *subject, const char *variant)
{
    const struct scenario *scenario = subject->scenario;
    for (size_t number = 0; number < knowledge_case_count(&subject->knowledge); number++) {
        const struct case_outputs *outputs = references_get(subject, number);
        const char *failure = references_failure(subject);
        if (failure || interrupt_received())
            return command_fail(EXIT_UNTESTED,
                                "%s: no golden was written, since a fresh process did not run cleanly:\n%s",
                                scenario->name, failure ? failure : "interrupted");
        if (!outputs->tensors.count && !outputs->operators.count)
            return command_fail(
                EXIT_USAGE,
                "%s: the step calls neither ctx.output nor ctx.attrs, so there is nothing to record",
                scenario->name);
    }
    struct provenance made = {scenario->name, subject->settings.interpreter.environment};
    struct error err;
    for (size_t number = 0; number < knowledge_case_count(&subject->knowledge); number++)
        if (!golden_update(scenario->golden, variant, references_get(subject, number), &made, stdout, &err))
            return command_fail(EXIT_UNTESTED, "%s", err.message);
    return EXIT_AS_EXPECTED;
}

static int update_scenario(const struct scenario *scenario, const struct arguments *given)
{
    AUTO(subject) subject;
    struct error err;
    enum verdict opened = subject_open(&subject, subject_kind_of(scenario), scenario,
                                       (struct subject_options){.python = given->python}, &err);
    if (opened == VERDICT_PASS)
        return record(&subject, given->variant);
    if (opened == VERDICT_BROKEN)
        return command_fail(EXIT_UNTESTED, "%s: %s", scenario->name, err.message);
    printf("%s: skipped: %s\n", scenario->name, err.message);
    return EXIT_AS_EXPECTED;
}

/* One scenario's failure is printed, and stops none of the others. */
static bool update(const struct strings *targets, const struct arguments *given, int *status,
                   struct error *err)
{
    AUTO(scenarios) scenarios = {0};
    if (!targets_load(targets, &scenarios, err))
        return false;
    bool any = false;
    interrupt_catch();
    list_foreach (scenario, scenarios) {
        if (!scenario->golden || !scenario->workload)
            continue;
        any = true;
        /* What a scenario with a known bug gives is no golden, where others share its folder. */
        bool shares = false;
        list_foreach (other, scenarios)
            shares |= scenario->expect.count && !other->expect.count &&
                      text_equals(other->golden, scenario->golden);
        int result = shares || interrupt_received() ? EXIT_AS_EXPECTED : update_scenario(scenario, given);
        *status = *status ? *status : result;
    }
    return any ||
           error_set(err,
                     "no scenario here says where its goldens go; add a key such as `golden: golden/NAME`");
}

static bool approve(const char *folder, const struct arguments *given, struct error *err)
{
    AUTO(stored_finding) stored = {0};
    if (!store_open(&stored, folder, err))
        return false;
    const struct finding *finding = stored.record->finding;
    const char *golden = given->golden ? given->golden : stored.record->golden ? stored.record->golden : "";
    if (!finding_is(finding, KIND_MISMATCH) || !finding->mismatch ||
        finding->mismatch->reference != REFERENCE_GOLDEN)
        return error_set(err, "%s is not a mismatch with a golden, so there is nothing to approve", folder);
    if (!path_is_folder(golden))
        return error_set(
            err, "the finding's goldens were in %s, which is not here; name their folder with --golden",
            golden);
    g_autofree char *saved = path_join(folder, "outputs");
    AUTO(case_outputs) outputs = {0};
    struct provenance made = {stored.scenario->name, stored.record->environment};
    return case_outputs_load(saved, &outputs, err) &&
           golden_approve(golden, given->variant, &outputs, &made, stdout, err);
}

static bool golden(struct call *call, struct error *err)
{
    struct arguments given = {0};
    command_parse(call, &given);
    const struct strings *words = &call->words;
    if (words->count > 1 && text_equals(words->items[0], "update"))
        return update(&(struct strings){words->items + 1, words->count - 1}, &given, &call->status, err);
    if (words->count == 2 && text_equals(words->items[0], "approve"))
        return approve(words->items[1], &given, err);
    return error_set(err, "usage:\n%s", golden_command.usage);
}

const struct command golden_command = {
    .name = "golden",
    .summary = "Record golden outputs, or approve a mismatch as another variant.",
    .usage = "gilroy golden update TARGET...\ngilroy golden approve RUN/findings/ID",
    .options = options,
    .run = golden,
};
