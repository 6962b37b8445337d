/* golden.c: `gilroy golden update` and `gilroy golden approve`. */
#include <stdlib.h>
#include <string.h>

#include "campaign/store.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "subject/references.h"
#include "util/files.h"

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

static struct provenance provenance(const json_t *environment, const char *scenario)
{
    struct provenance made = {scenario, json_get_text(environment, "version"),
                              json_get_text(environment, "machine"),
                              .libc = json_get_text(environment, "libc")};
    const char *name;
    json_t *version;
    json_object_foreach (json_object_get(environment, "packages"), name, version)
        strings_add_all(&made.packages, WORDS(name, json_string_value(version)));
    return made;
}

/* Nothing is written until every case has run. */
static int record(struct subject *subject, const char *variant)
{
    const struct scenario *scenario = subject->scenario;
    for (size_t number = 0; number < subject_case_count(subject); number++) {
        const struct case_outputs *outputs = references_get(subject, number);
        if (references_failure(subject) || campaign_interrupted())
            return command_fail(
                EXIT_UNTESTED, "%s: no golden was written, since a fresh process did not run cleanly:\n%s",
                scenario->name, references_failure(subject) ? references_failure(subject) : "interrupted");
        if (!outputs->tensors.count && !outputs->operators.count)
            return command_fail(
                EXIT_USAGE,
                "%s: the step calls neither ctx.output nor ctx.attrs, so there is nothing to record",
                scenario->name);
    }
    struct provenance made = provenance(subject->interpreter.environment, scenario->name);
    struct error err;
    bool ok = true;
    for (size_t number = 0; ok && number < subject_case_count(subject); number++)
        ok = golden_update(scenario->golden, variant, references_get(subject, number), &made, stdout, &err);
    strings_free(&made.packages);
    return ok ? EXIT_AS_EXPECTED : command_fail(EXIT_UNTESTED, "%s", err.message);
}

static int update_scenario(const struct scenario *scenario, const struct arguments *given)
{
    struct campaign_options campaign = {.python = given->python};
    struct subject subject;
    struct error err;
    const char *verdict;
    int status = EXIT_AS_EXPECTED;
    if (subject_open(&subject, scenario, &campaign, &verdict, &err))
        status = record(&subject, given->variant);
    else if (strcmp(verdict, "skipped") == 0)
        printf("%s: skipped: %s\n", scenario->name, err.message);
    else
        status = command_fail(EXIT_UNTESTED, "%s: %s", scenario->name, err.message);
    subject_close(&subject);
    return status;
}

static int update(const struct strings *targets, const struct arguments *given)
{
    struct error err;
    AUTO(scenarios) list = {0};
    struct scenario **scenarios = targets_load(targets, &list, &err) ? list.items : NULL;
    if (!scenarios)
        return command_fail(EXIT_USAGE, "%s", err.message);
    int status = EXIT_AS_EXPECTED;
    bool any = false;
    campaign_catch_interrupts();
    for (size_t i = 0; scenarios[i] && !campaign_interrupted(); i++) {
        if (!scenarios[i]->golden || !scenarios[i]->workload)
            continue;
        any = true;
        /* What a scenario with a known bug gives is no golden, where others share its folder. */
        bool shares = false;
        for (size_t k = 0; scenarios[i]->expect.count && scenarios[k]; k++)
            shares |= !scenarios[k]->expect.count && scenarios[k]->golden &&
                      strcmp(scenarios[k]->golden, scenarios[i]->golden) == 0;
        int result = shares ? EXIT_AS_EXPECTED : update_scenario(scenarios[i], given);
        status = status ? status : result;
    }
    return any ? status
               : command_fail(
                     EXIT_USAGE,
                     "no scenario here says where its goldens go; add a key such as `golden: golden/NAME`");
}

static int approve(const char *folder, const struct arguments *given)
{
    struct stored_finding stored;
    struct case_outputs outputs = {0};
    struct error err;
    char *saved = path_join(folder, "outputs");
    bool ok = store_open(&stored, folder, &err);
    const json_t *finding = json_object_get(stored.document, "finding");
    const char *golden = given->golden ? given->golden : json_get_text(stored.document, "golden");
    if (ok && (!draft_is(finding, "mismatch") ||
               strcmp(json_get_text(json_object_get(finding, "mismatch"), "reference"), "golden") != 0))
        ok = error_set(&err, "%s is not a mismatch with a golden, so there is nothing to approve", folder);
    if (ok && !path_is_folder(golden))
        ok = error_set(&err,
                       "the finding's goldens were in %s, which is not here; name their folder with --golden",
                       golden);
    struct provenance made =
        ok ? provenance(json_object_get(stored.document, "environment"), stored.scenario->name)
           : (struct provenance){0};
    ok = ok && case_outputs_load(saved, &outputs, &err) &&
         golden_approve(golden, given->variant, &outputs, &made, stdout, &err);
    strings_free(&made.packages);
    case_outputs_free(&outputs);
    store_close(&stored);
    free(saved);
    return ok ? EXIT_AS_EXPECTED : command_fail(EXIT_USAGE, "%s", err.message);
}

static int golden(int argc, char **argv)
{
    struct arguments given = {0};
    struct operands operands = command_parse(&golden_command, argc, argv, &given);
    const struct strings *words = &operands.words;
    int status;
    if (words->count > 1 && strcmp(words->items[0], "update") == 0)
        status = update(&(struct strings){words->items + 1, words->count - 1}, &given);
    else if (words->count == 2 && strcmp(words->items[0], "approve") == 0)
        status = approve(words->items[1], &given);
    else
        status = command_fail(EXIT_USAGE, "usage:\n%s", golden_command.usage);
    operands_free(&operands);
    return status;
}

const struct command golden_command = {
    .name = "golden",
    .summary = "Record golden outputs, or approve a mismatch as another variant.",
    .usage = "gilroy golden update TARGET...\ngilroy golden approve RUN/findings/ID",
    .options = options,
    .run = golden,
};
