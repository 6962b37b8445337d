#include "campaign/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "results/finding.h"
#include "results/summary.h"
#include "scenario/load.h"
#include "subject/outputs.h"
#include "util/files.h"

enum { LEAST_RACE_STEPS = 16 };

static bool copy_into(const char *folder, const char *relative, const char *from, struct error *err)
{
    char *to = g_strdup_printf("%s/%s", folder, relative), *parent = path_folder(to);
    size_t size;
    struct error too_large;
    char *data = file_read(from, MAX_COPIED_BYTES, &size, &too_large);
    bool ok = !data || (folder_make(parent, err) && file_write(to, data, size, err));
    free(data);
    free(parent);
    free(to);
    return ok;
}

static bool copy_tree(const char *folder, const char *relative, const char *from, int depth,
                      struct error *err)
{
    if (!path_is_folder(from))
        return copy_into(folder, relative, from, err);
    struct strings names = folder_list(from);
    bool ok = true;
    for (size_t i = 0; ok && depth > 0 && i < names.count; i++) {
        char *inner = path_join(relative, names.items[i]), *source = path_join(from, names.items[i]);
        ok = copy_tree(folder, inner, source, depth - 1, err);
        free(source);
        free(inner);
    }
    strings_free(&names);
    return ok;
}

/* Where a file goes, so that it lies the same way from the workload's copy; NULL to leave it out. */
static char *place_of(const char *source, const char *workload)
{
    static const char *const ours[] = {"workload/", "golden/", "outputs/"};
    char *folder = path_folder(workload), *parent = path_folder(folder), *path = path_absolute(source),
         *place = NULL;
    if (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/')
        place = g_strdup_printf("workload%s", path + strlen(folder));
    else if (g_str_has_prefix(path, parent) && path[strlen(parent)] == '/' &&
             strchr(path + strlen(parent) + 1, '/'))
        place = g_strdup(path + strlen(parent) + 1);
    /* Hidden files are where credentials are kept. */
    bool refused = place && strcmp(path, workload) != 0 && (place[0] == '.' || strstr(place, "/."));
    for (size_t i = 0; place && i < COUNT_OF(ours); i++)
        refused |= !g_str_has_prefix(path, folder) && g_str_has_prefix(place, ours[i]);
    if (refused)
        free(place);
    free(path);
    free(parent);
    free(folder);
    return refused ? NULL : place;
}

static bool copy_workload(const struct subject *subject, const char *folder, struct error *err)
{
    const char *workload = subject->scenario->workload;
    char *own = g_strdup_printf("workload/%s", path_name(workload));
    bool ok = copy_into(folder, own, workload, err);
    free(own);
    for (size_t i = 1; ok && i < subject->sources.count; i++) {
        char *place = place_of(subject->sources.items[i], workload);
        ok = !place || copy_into(folder, place, subject->sources.items[i], err);
        free(place);
    }
    return ok;
}

/* No thread took more steps than all of them together, so with that many none stops sooner than it did. */
static void fix_steps(struct trial *trial, uint64_t taken, size_t cases)
{
    int64_t enough =
        (int64_t)taken + (int64_t)(trial->order_length ? trial->order_length : cases) * trial->passes;
    /* A race that showed at once by luck needs more chances than that under other seeds. */
    if (trial_is_concurrent(trial))
        enough = 4 * enough + LEAST_RACE_STEPS;
    if (trial->seconds > 0 && trial->mix.steps > enough)
        trial->mix.steps = enough;
}

static bool save_scenario(const struct inquiry *inquiry, const char *folder, struct error *err)
{
    const struct subject *subject = inquiry->runner->subject;
    const json_t *finding = inquiry->sighting->finding;
    struct trial trial = inquiry->trial;
    char *workload =
        trial.mix.workload ? g_strdup_printf("%s/workload/%s", folder, path_name(trial.mix.workload)) : NULL;
    char *golden = trial.mix.golden && inquiry->sighting->wrong ? path_join(folder, "golden") : NULL;
    char *directory = trial.mix.directory ? g_strdup(trial.mix.directory) : workload ? NULL : getcwd(NULL, 0);
    char *path = path_join(folder, "scenario.yaml");
    char *comment = g_strdup_printf("%s: %s\nThis scenario fails for as long as the bug is there.",
                                    json_get_text(finding, "kind"), json_get_text(finding, "title"));
    bool ok = (!workload || copy_workload(subject, folder, err)) &&
              (!golden || copy_tree(folder, "golden", trial.mix.golden, 4, err));
    trial.mix.workload = workload;
    trial.mix.golden = golden;
    trial.mix.directory = directory;
    trial.mix.python = subject->interpreter.executable;
    fix_steps(&trial, inquiry->steps, subject_case_count(subject));
    ok = ok && trial_save_scenario(&trial, path, comment, err);
    free(comment);
    free(path);
    free(directory);
    free(golden);
    free(workload);
    return ok;
}

static bool save_outputs(const struct sighting *sighting, const char *folder, struct error *err)
{
    const struct wrong_output *wrong = sighting->wrong;
    char *outputs = path_join(folder, "outputs");
    bool ok = folder_make(outputs, err) && case_outputs_save(outputs, &wrong->actual, err);
    free(outputs);
    if (!ok || !wrong->actual.tensors.count)
        return ok;
    struct pictures drawn;
    if (!pictures_save(folder, &wrong->expected, &wrong->actual.tensors.items[0]->tensor, &drawn, err))
        return false;
    json_t *images = json_pack("{ss* ss* ss*}", "expected", drawn.expected, "actual", drawn.actual,
                               "difference", drawn.difference);
    return json_object_set_new(json_table(sighting->finding, "mismatch"), "images", images) == 0;
}

static bool save_document(const struct inquiry *inquiry, const char *folder, struct error *err)
{
    const struct subject *subject = inquiry->runner->subject;
    json_t *trial = trial_to_json(&inquiry->trial);
    json_object_set_new(trial, "hash_seed", json_integer((json_int_t)subject->hash_seed));
    json_object_set_new(trial, "schedule_hash",
                        json_textf("%016llx", (unsigned long long)inquiry->sighting->when.schedule_hash));
    json_t *document = json_pack(
        "{sisosIsOsosOso}", "format", FINDING_FORMAT, "scenario", json_text(subject->scenario->name), "seed",
        (json_int_t)subject->options->seed, "finding", inquiry->sighting->finding, "trial", trial,
        "environment", subject->interpreter.environment, "golden", json_text(subject->scenario->golden));
    char *path = path_join(folder, "finding.json");
    bool ok = json_write(path, document, err);
    free(path);
    json_decref(document);
    return ok;
}

static char *free_name(const char *run_folder, const char *id)
{
    for (int number = 1;; number++) {
        char *name =
            number == 1 ? g_strdup_printf("findings/%s", id) : g_strdup_printf("findings/%s-%d", id, number);
        char *path = path_join(run_folder, name);
        bool taken = path_exists(path);
        free(path);
        if (!taken)
            return name;
        free(name);
    }
}

bool store_finding(const char *run_folder, const struct inquiry *inquiry, struct error *err)
{
    json_t *finding = inquiry->sighting->finding;
    char *run = path_absolute(run_folder), *name = free_name(run, json_get_text(finding, "id"));
    char *findings = path_join(run, "findings"), *draft = path_join(run, ".finding.tmp"),
         *folder = path_join(run, name);
    json_object_set_new(finding, "folder", json_string(name));
    folder_remove(draft);
    bool ok = folder_make(findings, err) && folder_make(draft, err) && save_scenario(inquiry, draft, err) &&
              (!inquiry->sighting->wrong || save_outputs(inquiry->sighting, draft, err)) &&
              save_document(inquiry, draft, err) &&
              (rename(draft, folder) == 0 || error_errno(err, "cannot make %s", folder));
    if (!ok) {
        folder_remove(draft);
        json_object_del(finding, "folder");
    }
    free(folder);
    free(draft);
    free(findings);
    free(name);
    free(run);
    return ok;
}

bool store_update(const char *run_folder, json_t *finding, int64_t trials, struct error *err)
{
    if (!*json_get_text(finding, "folder"))
        return true;
    char *path = g_strdup_printf("%s/%s/finding.json", run_folder, json_get_text(finding, "folder"));
    json_t *document = json_read_versioned(path, FINDING_FORMAT, err);
    bool ok = document && json_object_set(document, "finding", finding) == 0 &&
              json_object_set_new(document, "trials", json_integer(trials)) == 0 &&
              json_write(path, document, err);
    json_decref(document);
    free(path);
    return ok;
}

void store_remove(const char *run_folder, const json_t *finding)
{
    char *folder = summary_finding_folder(run_folder, json_get_text(finding, "folder")),
         *aside = path_join(run_folder, ".finding.tmp");
    if (folder && rename(folder, aside) == 0)
        folder_remove(aside);
    free(aside);
    free(folder);
}

bool store_open(struct stored_finding *stored, const char *folder, struct error *err)
{
    *stored = (struct stored_finding){.folder = path_absolute(folder)};
    char *document = path_join(folder, "finding.json"), *scenario = path_join(folder, "scenario.yaml");
    if (!path_exists(document))
        error_set(err, "%s is not a finding's folder, such as RUN/findings/ID: it has no finding.json",
                  folder);
    else
        stored->document = json_read_versioned(document, FINDING_FORMAT, err);
    if (stored->document && !*json_get_text(json_object_get(stored->document, "finding"), "id"))
        error_set(err, "%s: it holds no finding", document);
    else if (stored->document)
        stored->scenario = scenario_load(scenario, err);
    if (stored->scenario && *json_get_text(stored->document, "scenario")) {
        free(stored->scenario->name);
        stored->scenario->name = g_strdup(json_get_text(stored->document, "scenario"));
    }
    free(scenario);
    free(document);
    return stored->scenario != NULL;
}

void store_close(struct stored_finding *stored)
{
    free(stored->folder);
    json_decref(stored->document);
    if (stored->scenario)
        scenario_free(stored->scenario);
}
