/* merge.c: gilroy merge, which joins the shards of a campaign. */
#include <stdlib.h>
#include <string.h>

#include "campaign/store.h"
#include "cli/command.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/finding.h"
#include "results/history_record.h"
#include "results/merge.h"
#include "results/run_folder.h"
#include "util/files.h"

struct merge_options {
    const char *out, *known, *history;
};

static const struct option_row options[] = {
    {"out", OPTION_TEXT, offsetof(struct merge_options, out), "DIR",
     "the merged run's folder; default: a new one under results/"},
    {"known", OPTION_TEXT, offsetof(struct merge_options, known), "FILE",
     "findings that do not fail the run"},
    {"history", OPTION_TEXT, offsetof(struct merge_options, history), "FILE",
     "the database to record the merged run in"},
    {0},
};

/* What the command line names: the runs that could be read, and a note on each of the others. */
struct inputs {
    json_t *runs, *notes;
    bool damaged; /* a summary is there but unreadable, which a task that never started does not explain */
};

static struct inputs read_inputs(const struct strings *paths)
{
    struct inputs inputs = {json_array(), json_array(), false};
    for (size_t i = 0; i < paths->count; i++) {
        struct error err;
        const char *path = paths->items[i];
        AUTO_OBJECT struct summary *typed = summary_load(path, &err);
        json_t *summary = typed ? object_to_json(typed) : NULL;
        if (summary && !summary_is_blank(typed)) {
            json_array_append_new(inputs.runs,
                                  json_pack("{s:o, s:O}", "path", json_text(path), "summary", summary));
        } else {
            char *file = path_join(path, "summary.json");
            if (summary)
                error_set(&err, "%s: the run was stopped before it recorded anything", path);
            inputs.damaged |= !summary && path_exists(file);
            json_array_append_new(inputs.notes, json_text(err.message));
            free(file);
        }
        json_decref(summary);
    }
    return inputs;
}

/* JSON holds a path that is not UTF-8 in escaped form, so the path as typed is looked up. */
static const char *path_as_typed(const struct strings *paths, const json_t *stored)
{
    const char *typed = NULL;
    for (size_t i = 0; !typed && i < paths->count; i++) {
        json_t *text = json_text(paths->items[i]);
        typed = json_equal(text, stored) ? paths->items[i] : NULL;
        json_decref(text);
    }
    return typed;
}

/* findings/ID, or findings/ID-2 and so on. Only an id's hex digits go into a path. */
static char *unused_folder(const struct run_folder *run, const char *id)
{
    int length = (int)strspn(id, "0123456789abcdef");
    for (int number = 1;; number++) {
        char *name = number == 1 && length ? g_strdup_printf("findings/%.*s", length, id)
                                           : g_strdup_printf("findings/%.*s-%d", length, id, number);
        char *path = path_join(run->path, name);
        bool taken = path_exists(path);
        free(path);
        if (!taken)
            return name;
        free(name);
    }
}

static bool copy_folder(struct run_folder *run, json_t *finding, const struct strings *paths,
                        struct error *err)
{
    char *from = summary_finding_folder(path_as_typed(paths, json_object_get(finding, "from")),
                                        json_get_text(finding, "folder"));
    char *unused = unused_folder(run, json_get_text(finding, "id")), *to = path_join(run->path, unused);
    bool ok = !from || summary_copy_finding(from, to, err);
    if (!from && json_get_text(finding, "folder")[0])
        json_array_append_new(json_list(finding, "notes"),
                              json_textf("Its folder is missing from %s, so it can't be replayed.",
                                         json_get_text(finding, "from")));
    if (from && ok)
        json_object_set_new(finding, "folder", json_text(unused));
    else
        json_object_del(finding, "folder");
    json_object_del(finding, "from");
    free(to);
    free(unused);
    free(from);
    return ok;
}

static bool copy_folders(struct run_folder *run, const struct strings *paths, struct error *err)
{
    bool ok = true;
    const json_t *scenarios = json_object_get(json_summary(run), "scenarios");
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        const json_t *findings = json_object_get(json_array_get(scenarios, i), "findings");
        for (size_t j = 0; j < json_array_size(findings); j++)
            ok &= copy_folder(run, json_array_get(findings, j), paths, err);
    }
    return ok;
}

/* A folder that is copied out of the run should carry the whole campaign's counts. One without a readable
 * record stays as it came. */
static void update_records(struct run_folder *run)
{
    struct error ignored;
    const json_t *scenarios = json_object_get(json_summary(run), "scenarios");
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        const json_t *scenario = json_array_get(scenarios, i),
                     *findings = json_object_get(scenario, "findings");
        for (size_t j = 0; j < json_array_size(findings); j++)
            store_update(run->path, json_array_get(findings, j), json_get_integer(scenario, "trials"),
                         &ignored);
    }
}

static int merge_into(struct run_folder *run, const struct inputs *inputs, const struct strings *paths,
                      const struct known *known, const char *history)
{
    struct error err;
    json_array_extend(json_list(json_summary(run), "notes"), inputs->notes);
    json_t *mirror = json_summary(run);
    bool bad_input = !merge_runs(mirror, inputs->runs, known) || inputs->damaged;
    run->clock_at_start -= json_get_number(mirror, "seconds");
    bool stored = copy_folders(run, paths, &err);
    update_records(run);
    if (json_array_size(inputs->notes) || !stored)
        json_object_set_new(json_summary(run), "complete", json_false());
    if (!json_array_size(json_object_get(json_summary(run), "notes")))
        json_object_del(json_summary(run), "notes");
    verdict_note_stale_known(json_summary_sync(run)->summary, known);
    stored = stored && history_record(run, history, &err);
    stored &= report_finish_run(run, &err);
    terminal_run(stdout, run->summary, run->path);
    if (!stored)
        return command_fail(EXIT_USAGE, "%s", err.message);
    if (bad_input)
        return command_fail(EXIT_USAGE,
                            "a run is unreadable or of another campaign, so the merge does not pass");
    return (int)verdict_exit_status(run->summary);
}

static int merge_paths(const struct strings *paths, const struct merge_options *values)
{
    struct error err;
    struct known *known = values->known ? known_load(values->known, &err) : NULL;
    if (values->known && !known)
        return command_fail(EXIT_USAGE, "%s", err.message);
    struct inputs inputs = read_inputs(paths);
    struct run_folder *run = NULL;
    if (json_array_size(inputs.runs))
        run = run_folder_create(values->out, "merge", 0, &err);
    else
        error_set(&err, "nothing to merge: %s", json_string_value(json_array_get(inputs.notes, 0)));
    int status = run ? merge_into(run, &inputs, paths, known, values->history)
                     : command_fail(EXIT_USAGE, "%s", err.message);
    run_folder_close(run);
    json_decref(inputs.notes);
    json_decref(inputs.runs);
    object_free(known);
    return status;
}

static int run_merge(int argc, char **argv)
{
    struct merge_options values = {0};
    struct operands operands = command_parse(&merge_command, argc, argv, &values);
    for (size_t i = 0; i < operands.after_dashes.count; i++)
        strings_add(&operands.words, operands.after_dashes.items[i]);
    int status = operands.words.count
                     ? merge_paths(&operands.words, &values)
                     : command_fail(EXIT_USAGE, "name the shards' folders: %s", merge_command.usage);
    operands_free(&operands);
    return status;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Join the shards of a campaign into one run.",
    .usage = "gilroy merge --out DIR [--known FILE] [--history FILE] RUN...",
    .options = options,
    .run = run_merge,
};
