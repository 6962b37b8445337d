#include "campaign/store.h"

#include "plan/provocations.h"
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
    bool copy_data;
    struct data_files *data;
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
                    text_starts_with_any(beside, WORDS("workload/", "golden/", "outputs/", "old-outputs/"))))
        return NULL;
    return inside ? path_join("workload", inside) : g_strdup(beside);
}

static bool keep_file(const struct new_folder *making, const char *place, const char *source,
                      struct error *err)
{
    bool is_source = g_str_has_suffix(place, ".py");
    if (!data_is_hidden(place) && (is_source || making->copy_data) &&
        !copy_into(making, place, source, 0, err))
        return false;
    g_autofree char *copy = path_join(making->path, place), *path = path_absolute(source);
    struct data_file *file = is_source && path_exists(copy) ? NULL : data_describe(path, place);
    if (file)
        list_add(making->data, file)->copied = path_exists(copy);
    return true;
}

static bool copy_workload(const struct new_folder *making, const char *copy, struct error *err)
{
    const char *workload = making->subject->scenario->workload;
    list_foreach (source, making->subject->knowledge.sources) {
        g_autofree char *place = place_of(source, workload);
        if (place && !text_equals(source, workload) && !keep_file(making, place, source, err))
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
    const struct wrong_output *wrong = making->inquiry->sighting->wrong;
    g_autofree char *old_outputs =
        wrong && wrong->reference == REFERENCE_AGAINST ? path_join(making->path, "old-outputs") : NULL;
    g_autofree char *here = path_absolute("."), *path = path_join(making->path, "scenario.yaml");
    if ((workload && !copy_workload(making, workload, err)) ||
        (golden && !copy_into(making, golden, mix->golden, GOLDEN_DEPTH, err)) ||
        (old_outputs && !copy_into(making, "old-outputs", mix->old_outputs, GOLDEN_DEPTH, err)))
        return false;
    g_autoptr(GString) comment = g_string_new("");
    g_string_printf(comment, "%s: %s\nThis scenario fails for as long as the bug is there.",
                    making->finding->kind->name, making->finding->title);
    list_foreach (file, *making->data)
        if (!file->copied)
            g_string_append_printf(comment, "\nTo run it, put the file that the workload read at %s",
                                   file->place);
    mix->workload = workload;
    mix->golden = golden;
    mix->old_outputs = old_outputs;
    mix->directory = mix->directory || workload ? mix->directory : here;
    g_autofree char *port = g_strdup_printf("%d", making->subject->knowledge.port);
    mix->ready = making->subject->knowledge.port ? port : mix->ready;
    mix->python = making->subject->settings.interpreter.executable;
    fix_steps(&trial, making->inquiry->steps, knowledge_case_count(&making->subject->knowledge));
    return trial_save_scenario(&trial, path, comment->str, err);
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
        .schedule = schedule_names[trial->mix.schedule], .schedule_hash = schedule.text,
        .step = trial->traits->takes_steps ? making->inquiry->sighting->when.step : -1,
        .read_input = trial->traits->has_side_effects && input_was_read());
    AUTO_OBJECT struct finding_record *record = NEW(
        finding_record, .format = FINDING_FORMAT, .seed = (int64_t)subject->options.seed, .trials = -1,
        .scenario = subject->scenario->name, .golden = subject->scenario->golden, .finding = making->finding,
        .trial = rest, .environment = subject->settings.interpreter.environment, .data = *making->data);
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
    trial.way = trial.mix.provoke ? provocation_in_turn(trial.mix.provoke, 0) : WAY_NONE;
    if ((trial.audit.task || trial.fill.on) && !traits->serves)
        trial.mix.steps = 0;
    if (rest->site && *rest->site) {
        trial.mix.oom.mode = FAULT_NTH;
        trial.mix.oom.site = strtoull(rest->site, NULL, 16);
        trial.mix.oom.nth = (uint64_t)rest->nth;
    }
    return trial;
}

bool store_finding(const char *run_folder, bool copy_data, struct finding *finding,
                   const struct inquiry *inquiry, struct subject *subject, struct error *err)
{
    g_autofree char *run = path_absolute(run_folder), *aside = path_join(run, ".finding.tmp");
    g_autofree char *old = summary_finding_folder(run, finding->folder);
    folder_remove(aside);
    if (old && rename(old, aside) == 0)
        folder_remove(aside);
    g_autofree char *name = finding_record_free_name(run, finding->id);
    g_autofree char *folder = path_join(run, name), *findings = path_folder(folder);
    struct data_files data = {0};
    const struct new_folder making = {aside, finding, inquiry, subject, copy_data, &data};
    text_set(&finding->folder, name);
    bool made = folder_make(findings, err) && folder_make(aside, err) && save_scenario(&making, err) &&
                (!inquiry->sighting->wrong || save_outputs(&making, inquiry->sighting->wrong, err)) &&
                save_record(&making, err) &&
                (rename(aside, folder) == 0 || error_errno(err, "cannot make %s", folder));
    objects_free(&data);
    if (made)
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

bool store_find_data(struct stored_finding *stored, struct error *err)
{
    char **workload = &stored->scenario->workload;
    const char *place = *workload ? path_below(stored->folder, *workload) : NULL;
    if (place && !data_find(&stored->data, &stored->record->data, stored->folder, err))
        return false;
    if (stored->data.folder) {
        stored->own_workload = *workload;
        *workload = path_join(stored->data.folder, place);
    }
    return true;
}

void stored_finding_free(struct stored_finding *stored)
{
    found_data_free(&stored->data);
    g_free(stored->own_workload);
    g_free(stored->folder);
    object_free(stored->record);
    object_free(stored->scenario);
}
