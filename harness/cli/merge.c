/* merge.c: gilroy merge, which joins the shards of a campaign. */
#include "results/merge.h"
#include "cli/command.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/finding_record.h"
#include "results/history_record.h"
#include "util/files.h"

struct merge_options {
    const char *out, *known, *history;
    bool strict;
};

#define AT(member) offsetof(struct merge_options, member)
static const struct option_row options[] = {
    {"out", OPTION_TEXT, AT(out), "DIR", "the merged run's folder; default: a new one under results/"},
    {"known", OPTION_TEXT, AT(known), "FILE", "findings that do not fail the run"},
    {"history", OPTION_TEXT, AT(history), "FILE", "the database to record the merged run in"},
    {"strict", OPTION_FLAG, AT(strict), NULL, "exit 125 if anything went unchecked"},
    {0},
};

/* What the command line names: the runs that could be read, and a note on each of the others. */
struct inputs {
    struct stored_run *runs;
    size_t count;
    struct strings notes;
    bool damaged; /* a summary is there but unreadable, which a task that never started does not explain */
};

static void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        object_free(inputs->runs[i].summary);
    g_free(inputs->runs);
    strings_free(&inputs->notes);
}

static struct inputs read_inputs(const struct strings *paths)
{
    struct inputs inputs = {.runs = g_new(struct stored_run, paths->count)};
    list_foreach (path, *paths) {
        struct error err;
        AUTO_OBJECT struct summary *summary = summary_load(path, &err);
        if (summary && !summary_is_blank(summary)) {
            inputs.runs[inputs.count++] = (struct stored_run){path, g_steal_pointer(&summary)};
            continue;
        }
        g_autofree char *file = path_join(path, SUMMARY_FILE);
        if (summary)
            error_set(&err, "%s: the run was stopped before it recorded anything", path);
        inputs.damaged |= !summary && path_exists(file);
        strings_add(&inputs.notes, err.message);
    }
    return inputs;
}

static bool copy_folder(const char *run, struct finding *finding, const char *origin, int64_t trials,
                        struct error *err)
{
    g_autofree char *from = summary_finding_folder(origin, finding->folder);
    g_autofree char *name = finding_record_free_name(run, finding->id), *to = path_join(run, name);
    bool copied = from && summary_copy_finding(from, to, err);
    if (!from && finding->folder)
        strings_add_once(&finding->notes, "Its folder is missing from %s, so it can't be replayed.", origin);
    text_set(&finding->folder, copied ? name : NULL);
    /* A folder that is copied out of the run should carry the whole campaign's counts. One without a readable
     * record stays as it came. */
    finding_record_update(run, finding, trials, IGNORED);
    return copied || !from;
}

static bool merge_into(struct run_folder *run, const struct inputs *inputs, const struct known *known,
                       const struct merge_options *given, struct error *err)
{
    struct summary *summary = run->summary;
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    strings_add_all(&summary->notes, WORDS_OF(inputs->notes));
    bool bad_input = !merge_runs(summary, inputs->runs, inputs->count, known, origins) || inputs->damaged;
    run->clock_at_start -= summary->seconds;
    bool stored = true;
    list_foreach (result, summary->scenarios) {
        if (given->strict)
            verdict_be_strict(result);
        list_foreach (finding, result->findings)
            stored &=
                copy_folder(run->path, finding, g_hash_table_lookup(origins, finding), result->trials, err);
    }
    summary->complete &= stored && !inputs->notes.count;
    verdict_note_stale_known(summary, known);
    stored = stored && history_record(run, given->history, err);
    stored &= report_finish_run(run, err);
    terminal_run(printer_for(stdout), summary, run->path);
    if (stored && bad_input)
        return error_set(err, "a run is unreadable or of another campaign, so the merge does not pass");
    return stored;
}

static bool run_merge(struct call *call, struct error *err)
{
    struct merge_options given = {0};
    command_parse(call, &given);
    strings_add_all(&call->words, WORDS_OF(call->after_dashes));
    if (!call->words.count)
        return error_set(err, "name the shards' folders: %s", merge_command.usage);
    AUTO_OBJECT struct known *known = given.known ? known_load(given.known, err) : NULL;
    if (given.known && !known)
        return false;
    AUTO(inputs) inputs = read_inputs(&call->words);
    if (!inputs.count)
        return error_set(err, "nothing to merge: %s", inputs.notes.items[0]);
    struct run_folder *run = run_folder_create(given.out, "merge", 0, err);
    bool merged = run && merge_into(run, &inputs, known, &given, err);
    if (merged)
        call->status = verdict_exit_status(run->summary);
    run_folder_close(run);
    return merged;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Join the shards of a campaign into one run.",
    .usage = "gilroy merge --out DIR [--known FILE] [--history FILE] [--strict] RUN...",
    .options = options,
    .run = run_merge,
};
