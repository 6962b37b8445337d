/* slurm.c: submits a campaign as a job array, with a merge that runs however the tasks ended. */
#include "cli/command.h"
#include "cli/targets.h"
#include "util/files.h"
#include "util/subprocess.h"

/* Our own options, and the other words of the command line, by the program that gets them. */
struct submission {
    int64_t shards;
    const char *out;
    bool wait;
    struct strings own, sbatch, run;
    char *folder;
};

#define AT(member) offsetof(struct submission, member)
static const struct option_row options[] = {
    {"shards", OPTION_COUNT, AT(shards), "N", "the number of tasks"},
    {"out", OPTION_TEXT, AT(out), "DIR", "a new folder that every node can reach"},
    {"wait", OPTION_FLAG, AT(wait), NULL, "wait for the merge, and exit with its status"},
    {0},
};

static void submission_free(struct submission *job)
{
    strings_free(&job->own);
    strings_free(&job->sbatch);
    strings_free(&job->run);
    g_free(job->folder);
}

/* What follows "--" belongs to a program under test. */
static bool has_option(const struct strings *words, const char *name)
{
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (command_is_option(words->items[i], name))
            return true;
    return false;
}

/* Adds each use of an option to `to`, with its value, and unless `keep` takes it out of `from`. */
static void pass_option(struct strings *from, struct strings *to, const char *name, bool has_value, bool keep)
{
    struct strings left = {0};
    bool past_options = false, value_next = false;
    list_foreach (word, *from) {
        past_options = past_options || strcmp(word, "--") == 0;
        bool passed = value_next || (!past_options && command_is_option(word, name));
        value_next = passed && !value_next && has_value && !strchr(word, '=');
        if (passed)
            strings_add(to, word);
        if (!passed || keep)
            strings_add(&left, word);
    }
    strings_free(from);
    *from = left;
}

static void sort_words(struct submission *job, const char *const *words)
{
    for (; *words && !text_equals(*words, "--"); words++)
        strings_add(&job->sbatch, text_equals(*words, "-h") ? "--help" : *words);
    strings_add_all(&job->run, *words ? words + 1 : NULL);
    pass_option(&job->sbatch, &job->own, "help", false, false);
    for (const struct option_row *row = options; row->name; row++)
        pass_option(&job->sbatch, &job->own, row->name, row->type != OPTION_FLAG, false);
    AUTO(call) own = {&slurm_command, .arguments = job->own};
    command_parse(&own, job);
}

/* Reads the options and scenarios as the tasks will, so that no mistake waits for hours in a queue. */
static bool check_run(const struct strings *words, struct error *err)
{
    AUTO(call) run = {&run_command, .arguments = *words};
    command_parse(&run, NULL);
    if (!run.after_dashes.count && !run.words.count)
        return error_set(err, "name a target to run");
    AUTO(scenarios) scenarios = {0};
    return targets_load(&run.words, &scenarios, err);
}

static bool check_words(const struct submission *job, struct error *err)
{
    if (!job->shards || !job->out || !job->run.count)
        return error_set(err, "usage: %s", slurm_command.usage);
    if (job->sbatch.count && job->sbatch.items[0][0] != '-')
        return error_set(err, "%s is not an option of sbatch; targets go after --", job->sbatch.items[0]);
    for (const char *const *name = WORDS("out", "shard", "resume"); *name; name++)
        if (has_option(&job->run, *name))
            return error_set(err, "leave out --%s after --; each task gets its own", *name);
    for (const char *const *name = WORDS("array", "wrap", "no-requeue"); *name; name++)
        if (has_option(&job->sbatch, *name))
            return error_set(err, "leave out --%s; gilroy submits its own array of requeued tasks", *name);
    return check_run(&job->run, err);
}

static bool make_folder(struct submission *job, struct error *err)
{
    job->folder = path_absolute(job->out);
    if (strchr(job->folder, '\\'))
        return error_set(err, "%s: Slurm cannot write logs to a path with a backslash", job->folder);
    AUTO(strings) names = folder_list(job->folder);
    if (names.count)
        return error_set(err, "%s is not empty; name a new or empty folder with --out", job->out);
    return folder_make(job->folder, err);
}

static char *quote_all(const char *const *words)
{
    GString *line = g_string_new("");
    for (; words && *words; words++) {
        g_autofree char *quoted = text_shell_quote(*words);
        g_string_append_printf(line, " %s", quoted);
    }
    return g_string_free(line, false);
}

/* `body` finds the executable in $gilroy and the campaign's folder in $out. */
static bool write_script(const struct submission *job, const char *name, const char *body, struct error *err)
{
    g_autofree char *self = path_of_self(), *here = path_absolute("."), *path = path_join(job->folder, name);
    g_autofree char *gilroy = text_shell_quote(self), *out = text_shell_quote(job->folder);
    g_autofree char *directory = text_shell_quote(here);
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\ngilroy=%s\nout=%s\ncd %s || exit 125\n%s", gilroy, out, directory, body);
    return file_write(path, script, strlen(script), err);
}

static bool write_scripts(struct submission *job, struct error *err)
{
    AUTO(strings) passed = {0};
    /* A shard is only part of a run, so the history gets the merged result alone. */
    pass_option(&job->run, &passed, "history", true, false);
    pass_option(&job->run, &passed, "known", true, true);
    g_autofree char *seed =
        has_option(&job->run, "seed") ? g_strdup("") : g_strdup_printf(" --seed %" PRIu64, command_seed(-1));
    g_autofree char *for_run = quote_all(WORDS_OF(job->run)), *for_merge = quote_all(WORDS_OF(passed));
    g_autofree char *task = g_strdup_printf("shard=$SLURM_ARRAY_TASK_ID\n"
                                            "exec \"$gilroy\" run --shard \"$shard/%" PRId64
                                            "\" --out \"$out/shard-$shard\" --resume%s%s\n",
                                            job->shards, seed, for_run);
    g_autofree char *merge =
        g_strdup_printf("# A task that never started left no summary; the merge reports it.\n"
                        "set --\n"
                        "for shard in \"$out\"/shard-*/; do\n"
                        "    [ ! -e \"$shard/summary.json\" ] || set -- \"$@\" \"$shard\"\n"
                        "done\n"
                        "[ $# -gt 0 ] || { echo \"No task started; see $out\"; exit 125; }\n"
                        "rm -rf \"$out/merged\"\n"
                        "exec \"$gilroy\" merge --out \"$out/merged\"%s \"$@\"\n",
                        for_merge);
    return write_script(job, "task.sh", task, err) && write_script(job, "merge.sh", merge, err);
}

/* Submits NAME.sh and returns its job's number, or NULL. Of two uses of an option, sbatch takes the later, so
 * the user's come after the defaults and before `required`. `status` is sbatch's, which --wait makes the
 * job's. */
static char *submit(const struct submission *job, const char *name, const char *log,
                    const char *const *required, int *status, struct error *err)
{
    /* Slurm reads "%" in a log's name as a pattern. */
    g_auto(GStrv) pieces = g_strsplit(job->folder, "%", -1);
    g_autofree char *escaped = g_strjoinv("%%", pieces);
    AUTO(strings) argv = {0};
    strings_add(&argv, "sbatch");
    list_add(&argv, g_strdup_printf("--job-name=gilroy-%s", name));
    list_add(&argv, g_strdup_printf("--output=%s/%s.log", escaped, log));
    strings_add(&argv, "--open-mode=append");
    strings_add_all(&argv, WORDS_OF(job->sbatch));
    strings_add_all(&argv, WORDS("--parsable", "--requeue"));
    strings_add_all(&argv, required);
    list_add(&argv, g_strdup_printf("%s/%s.sh", job->folder, name));

    AUTO(subprocess_result) result = {0};
    if (subprocess_run(&(struct subprocess){.argv = WORDS_OF(argv)}, &result, err))
        error_set(err, "sbatch gave no job number");
    /* sbatch's last line alone often leaves out the cause. */
    fputs(result.errors, stderr);
    *status = result.status;
    size_t digits = strspn(result.output, G_CSET_DIGITS);
    return digits ? g_strndup(result.output, digits) : NULL;
}

static int submit_merge(const struct submission *job, const char *array)
{
    struct error err;
    int status;
    g_autofree char *after = g_strdup_printf("--dependency=afterany:%s", array);
    const char *const *required = WORDS(after, job->wait ? "--wait" : NULL);
    g_autofree char *merge = submit(job, "merge", "merge", required, &status, &err);
    if (!merge)
        return command_fail(EXIT_UNTESTED, "%s. When job %s has ended, run: sh %s/merge.sh", err.message,
                            array, job->out);
    if (job->wait) {
        g_autofree char *path = path_join(job->folder, "merge.log");
        g_autofree char *log = file_read(path, SIZE_MAX, NULL, IGNORED);
        fputs(log ? log : "", stdout);
    } else {
        printf("Job %s will merge them into %s/merged.\n", merge, job->out);
    }
    return status;
}

static bool run_slurm(struct call *call, struct error *err)
{
    AUTO(submission) job = {0};
    sort_words(&job, WORDS_OF(call->arguments));
    if (!check_words(&job, err) || !make_folder(&job, err) || !write_scripts(&job, err))
        return false;
    g_autofree char *range = g_strdup_printf("--array=1-%" PRId64, job.shards);
    g_autofree char *array = submit(&job, "task", "shard-%a", WORDS(range), &call->status, err);
    if (!array) {
        g_autofree char *task = path_join(job.folder, "task.sh"), *merge = path_join(job.folder, "merge.sh");
        remove(task);
        remove(merge);
        call->status = EXIT_UNTESTED;
        return false;
    }
    printf("Job %s runs the shards, 1 to %" PRId64 ", in %s.\n", array, job.shards, job.out);
    fflush(stdout);
    call->status = submit_merge(&job, array);
    return true;
}

const struct command slurm_command = {
    .name = "slurm",
    .summary = "Submit a campaign to Slurm as a job array, and a job that merges it.",
    .usage = "gilroy slurm --shards N --out DIR [--wait] [SBATCH-OPTIONS] -- RUN-OPTIONS TARGET...",
    .options = options,
    .run = run_slurm,
};
