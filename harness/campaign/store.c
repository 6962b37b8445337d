#include "campaign/store.h"

#include "results/summary.h"
#include "scenario/load.h"
#include "util/files.h"

enum { LEAST_RACE_STEPS = 16, GOLDEN_DEPTH = 4, MOST_PASSES = 1000 };

/* A finding's folder while it is being made. */
struct new_folder {
    const char *path;
    struct finding *finding;
    const struct inquiry *inquiry;
    struct subject *subject;
};

static bool copy_into(const struct new_folder *making, const char *relative, const char *from, int depth,
                      struct error *err)
{
    AUTO(strings) names = folder_list(from);
    for (size_t i = 0; depth > 0 && i < names.count; i++) {
        g_autofree char *inner = path_join(relative, names.items[i]),
                        *source = path_join(from, names.items[i]);
        if (!copy_into(making, inner, source, depth - 1, err))
            return false;
    }
    size_t size;
    g_autofree char *to = path_join(making->path, relative), *parent = path_folder(to);
    g_autofree char *data = file_read(from, MAX_COPIED_BYTES, &size, IGNORED);
    if (!data && g_file_test(from, G_FILE_TEST_IS_REGULAR))
        knowledge_reach(&making->subject->knowledge, LIMIT_COPIED_BYTES);
    return !data || (folder_make(parent, err) && file_write(to, data, size, err));
}

/* Where a file goes, so that it lies the same way from the workload's copy; NULL to leave it out. */
static char *place_of(const char *source, const char *workload)
{
    g_autofree char *folder = path_folder(workload), *parent = path_folder(folder),
                    *path = path_absolute(source);
    const char *inside = path_below(folder, path), *beside = path_below(parent, path);
    if (!inside && (!beside || !strchr(beside, '/') ||
                    text_starts_with_any(beside, WORDS("workload/", "golden/", "outputs/"))))
        return NULL;
    g_autofree char *place = inside ? path_join("workload", inside) : g_strdup(beside);
    /* Hidden files are where credentials are kept. */
    return place[0] == '.' || strstr(place, "/.") ? NULL : g_steal_pointer(&place);
}

static bool copy_workload(const struct new_folder *making, const char *copy, struct error *err)
{
    const char *workload = making->subject->scenario->workload;
    list_foreach (source, making->subject->knowledge.sources) {
        g_autofree char *place = place_of(source, workload);
        if (place && !copy_into(making, place, source, 0, err))
            return false;
    }
    return copy_into(making, copy, workload, 0, err);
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

static bool save_scenario(const struct new_folder *making, struct error *err)
{
    struct trial trial = making->inquiry->trial;
    struct scenario *mix = &trial.mix;
    g_autofree char *workload =
        mix->workload ? g_build_filename(making->path, "workload", path_name(mix->workload), NULL) : NULL;
    g_autofree char *golden =
        mix->golden && making->inquiry->sighting->wrong ? path_join(making->path, "golden") : NULL;
    g_autofree char *here = path_absolute("."), *path = path_join(making->path, "scenario.yaml");
    g_autofree char *comment = g_strdup_printf("%s: %s\nThis scenario fails for as long as the bug is there.",
                                               making->finding->kind->name, making->finding->title);
    if ((workload && !copy_workload(making, workload, err)) ||
        (golden && !copy_into(making, golden, mix->golden, GOLDEN_DEPTH, err)))
        return false;
    mix->workload = workload;
    mix->golden = golden;
    mix->directory = mix->directory || workload ? mix->directory : here;
    mix->python = making->subject->settings.interpreter.executable;
    fix_steps(&trial, making->inquiry->steps, knowledge_case_count(&making->subject->knowledge));
    return trial_save_scenario(&trial, path, comment, err);
}

static bool save_outputs(const struct new_folder *making, const struct wrong_output *wrong, struct error *err)
{
    g_autofree char *outputs = path_join(making->path, "outputs");
    struct pictures drawn = {0};
    if (!case_outputs_save(outputs, &wrong->actual, err) ||
        (wrong->actual.tensors.count && !pictures_save(making->path, &wrong->expected,
                                                       &wrong->actual.tensors.items[0]->tensor, &drawn, err)))
        return false;
    object_free(making->finding->mismatch->images);
    making->finding->mismatch->images = NEW(images, drawn.expected, drawn.actual, drawn.difference);
    return true;
}

static bool save_record(const struct new_folder *making, struct error *err)
{
    const struct subject *subject = making->subject;
    const struct trial *trial = &making->inquiry->trial;
    const struct fault_settings *oom = &trial->mix.oom;
    struct short_text site = text_hex(oom->site),
                      schedule = text_hex(making->inquiry->sighting->when.schedule_hash);
    AUTO_OBJECT struct stored_trial *rest = NEW(
        stored_trial, .number = trial->number, .seed = (int64_t)trial->seed, .passes = trial->passes,
        .own_caches = trial->own_caches, .finalize = trial->finalize, .measure_memory = trial->measure_memory,
        .lenient = trial->lenient, .site = oom->site ? site.text : NULL,
        .nth = oom->site ? (int64_t)oom->nth : 0, .hash_seed = (int64_t)subject->settings.hash_seed,
        .schedule = schedule_names[trial->mix.schedule], .schedule_hash = schedule.text);
    AUTO_OBJECT struct finding_record *record = NEW(
        finding_record, .format = FINDING_FORMAT, .seed = (int64_t)subject->options.seed, .trials = -1,
        .scenario = subject->scenario->name, .golden = subject->scenario->golden, .finding = making->finding,
        .trial = rest, .environment = subject->settings.interpreter.environment);
    return finding_record_save(record, making->path, err);
}

struct trial store_trial(const struct stored_finding *stored, const struct subject_traits *traits)
{
    const struct stored_trial *rest = stored->record->trial;
    struct trial trial = trial_of_scenario(stored->scenario, traits, 0, 0);
    trial.number = rest->number;
    trial.seed = (uint64_t)rest->seed;
    trial.passes = rest->passes >= 1 && rest->passes <= MOST_PASSES ? (int)rest->passes : 1;
    trial.mix.steps = stored->scenario->steps;
    trial.seconds = 0;
    trial.own_caches = rest->own_caches;
    trial.finalize = rest->finalize;
    trial.measure_memory = rest->measure_memory;
    trial.lenient = rest->lenient;
    if (rest->site && *rest->site) {
        trial.mix.oom.mode = FAULT_NTH;
        trial.mix.oom.site = strtoull(rest->site, NULL, 16);
        trial.mix.oom.nth = (uint64_t)rest->nth;
    }
    return trial;
}

bool store_finding(const char *run_folder, struct finding *finding, const struct inquiry *inquiry,
                   struct subject *subject, struct error *err)
{
    g_autofree char *run = path_absolute(run_folder), *aside = path_join(run, ".finding.tmp");
    g_autofree char *old = summary_finding_folder(run, finding->folder);
    folder_remove(aside);
    if (old && rename(old, aside) == 0)
        folder_remove(aside);
    g_autofree char *name = finding_record_free_name(run, finding->id);
    g_autofree char *folder = path_join(run, name), *findings = path_folder(folder);
    const struct new_folder making = {aside, finding, inquiry, subject};
    text_set(&finding->folder, name);
    if (folder_make(findings, err) && folder_make(aside, err) && save_scenario(&making, err) &&
        (!inquiry->sighting->wrong || save_outputs(&making, inquiry->sighting->wrong, err)) &&
        save_record(&making, err) &&
        (rename(aside, folder) == 0 || error_errno(err, "cannot make %s", folder)))
        return true;
    folder_remove(aside);
    text_set(&finding->folder, NULL);
    return false;
}

bool store_open(struct stored_finding *stored, const char *folder, struct error *err)
{
    g_autofree char *scenario = path_join(folder, "scenario.yaml");
    *stored = (struct stored_finding){path_absolute(folder), .record = finding_record_load(folder, err)};
    if (stored->record && !*stored->record->finding->id)
        return error_set(err, "%s/" FINDING_FILE ": it holds no finding", folder);
    stored->scenario = stored->record ? scenario_load(scenario, err) : NULL;
    if (stored->scenario && *stored->record->scenario) {
        g_free(stored->scenario->name);
        stored->scenario->name = g_strdup(stored->record->scenario);
    }
    return stored->scenario != NULL;
}

void stored_finding_free(struct stored_finding *stored)
{
    g_free(stored->folder);
    object_free(stored->record);
    object_free(stored->scenario);
}
