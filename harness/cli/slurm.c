/* slurm.c: submits a campaign as a job array, with a merge that runs however the tasks ended. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "util/files.h"
#include "util/subprocess.h"

enum { MAX_LOG_SIZE = 16 << 20 };

struct slurm_options {
    int64_t shards;
    const char *out;
    bool wait;
};

static const struct option_row option_rows[] = {
    {"shards", OPTION_COUNT, offsetof(struct slurm_options, shards), "N", "the number of tasks"},
    {"out", OPTION_TEXT, offsetof(struct slurm_options, out), "DIR",
     "a new folder that every node can reach"},
    {"wait", OPTION_FLAG, offsetof(struct slurm_options, wait), NULL,
     "wait for the merge, and exit with its status"},
    {0},
};

/* The words of the command line, sorted by the program that gets them. */
struct submission {
    struct slurm_options options;
    struct strings own, sbatch, run, merge;
    char *folder;
};

static bool names_option(const char *word, const char *name)
{
    size_t length = strlen(name);
    return g_str_has_prefix(word, "--") && g_str_has_prefix(word + 2, name) &&
           (word[2 + length] == '\0' || word[2 + length] == '=');
}

/* What follows "--" belongs to a program under test. */
static bool has_option(const struct strings *words, const char *name)
{
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (names_option(words->items[i], name))
            return true;
    return false;
}

/* Adds each use of an option to `to`, with its value, and unless `keep` takes it out of `from`. */
static void pass_option(struct strings *from, struct strings *to, const char *name, bool has_value, bool keep)
{
    struct strings left = {0};
    bool past_options = false, value_next = false;
    for (size_t i = 0; i < from->count; i++) {
        const char *word = from->items[i];
        past_options = past_options || strcmp(word, "--") == 0;
        bool passed = value_next || (!past_options && names_option(word, name));
        value_next = passed && !value_next && has_value && !strchr(word, '=');
        if (passed)
            strings_add(to, word);
        if (!passed || keep)
            strings_add(&left, word);
    }
    strings_free(from);
    *from = left;
}

static void sort_words(struct submission *job, int argc, char **argv)
{
    struct strings *list = &job->sbatch;
    for (int i = 1; i < argc; i++) {
        if (list == &job->sbatch && strcmp(argv[i], "--") == 0)
            list = &job->run;
        else
            strings_add(list, list == &job->sbatch && strcmp(argv[i], "-h") == 0 ? "--help" : argv[i]);
    }
    strings_add(&job->own, argv[0]);
    pass_option(&job->sbatch, &job->own, "help", false, false);
    for (const struct option_row *row = option_rows; row->name; row++)
        pass_option(&job->sbatch, &job->own, row->name, row->type != OPTION_FLAG, false);
    struct operands rest = command_parse(&slurm_command, (int)job->own.count, job->own.items, &job->options);
    operands_free(&rest);
}

/* Reads the options and scenarios as the tasks will, so that a mistake is not found after hours in a queue.
 */
static bool check_run(const struct strings *run, struct error *err)
{
    size_t last = 0;
    for (const struct option_row *row = run_command.options; row->name; row++)
        last = row->offset > last ? row->offset : last;
    void *values = xcalloc(1, last + sizeof(max_align_t));
    char **argv = xcalloc(run->count + 2, sizeof *argv);
    memcpy(argv + 1, run->items, run->count * sizeof *argv);
    struct operands operands = command_parse(&run_command, (int)run->count + 1, argv, values);

    bool ok = operands.after_dashes.count || operands.words.count || error_set(err, "name a target to run");
    if (operands.words.count) {
        struct scenario **scenarios = targets_load(&operands.words, err);
        ok = scenarios != NULL;
        if (ok)
            targets_free(scenarios);
    }
    operands_free(&operands);
    free(argv);
    free(values);
    return ok;
}

static bool check_words(const struct submission *job, struct error *err)
{
    static const char *const set_for_run[] = {"out", "shard", "resume"};
    static const char *const set_for_sbatch[] = {"array", "wrap", "no-requeue"};
    if (!job->options.shards || !job->options.out || !job->run.count)
        return error_set(err, "usage: %s", slurm_command.usage);
    if (job->sbatch.count && job->sbatch.items[0][0] != '-')
        return error_set(err, "%s is not an option of sbatch; targets go after --", job->sbatch.items[0]);
    for (size_t i = 0; i < COUNT_OF(set_for_run); i++)
        if (has_option(&job->run, set_for_run[i]))
            return error_set(err, "leave out --%s after --; each task gets its own", set_for_run[i]);
    for (size_t i = 0; i < COUNT_OF(set_for_sbatch); i++)
        if (has_option(&job->sbatch, set_for_sbatch[i]))
            return error_set(err, "leave out --%s; gilroy submits its own array of requeued tasks",
                             set_for_sbatch[i]);
    return check_run(&job->run, err);
}

static bool make_folder(struct submission *job, struct error *err)
{
    job->folder = path_absolute(job->options.out);
    if (strchr(job->folder, '\\'))
        return error_set(err, "%s: Slurm cannot write logs to a path with a backslash", job->folder);
    struct strings names = folder_list(job->folder);
    size_t count = names.count;
    strings_free(&names);
    if (count)
        return error_set(err, "%s is not empty; name a new or empty folder with --out", job->options.out);
    return folder_make(job->folder, err);
}

static char *quote_all(const struct strings *words)
{
    char *line = g_strdup("");
    for (size_t i = 0; i < words->count; i++) {
        char *word = text_shell_quote(words->items[i]), *longer = g_strdup_printf("%s %s", line, word);
        free(word);
        free(line);
        line = longer;
    }
    return line;
}

/* Takes `body`, which finds the executable in $gilroy and the campaign's folder in $out. */
static bool write_script(const struct submission *job, const char *name, char *body, struct error *err)
{
    char *self = path_of_self(), *here = path_absolute("."), *path = path_join(job->folder, name);
    char *words[] = {text_shell_quote(self), text_shell_quote(job->folder), text_shell_quote(here)};
    char *script = g_strdup_printf("#!/bin/sh\ngilroy=%s\nout=%s\ncd %s || exit 125\n%s", words[0], words[1],
                                   words[2], body);
    bool ok = file_write(path, script, strlen(script), err);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        free(words[i]);
    free(script);
    free(path);
    free(here);
    free(self);
    free(body);
    return ok;
}

static bool write_scripts(struct submission *job, struct error *err)
{
    /* A shard is only part of a run, so the history gets the merged result alone. */
    pass_option(&job->run, &job->merge, "history", true, false);
    pass_option(&job->run, &job->merge, "known", true, true);
    char *seed = has_option(&job->run, "seed")
                     ? g_strdup("")
                     : g_strdup_printf(" --seed %llu", (unsigned long long)command_seed(-1));
    char *run = quote_all(&job->run), *merge = quote_all(&job->merge);
    bool ok =
        write_script(job, "task.sh",
                     g_strdup_printf("shard=$SLURM_ARRAY_TASK_ID\n"
                                     "exec \"$gilroy\" run --shard \"$shard/%lld\" "
                                     "--out \"$out/shard-$shard\" --resume%s%s\n",
                                     (long long)job->options.shards, seed, run),
                     err) &&
        write_script(job, "merge.sh",
                     g_strdup_printf("# A task that never started left no summary; the merge reports it.\n"
                                     "set --\n"
                                     "for shard in \"$out\"/shard-*/; do\n"
                                     "    [ ! -e \"$shard/summary.json\" ] || set -- \"$@\" \"$shard\"\n"
                                     "done\n"
                                     "[ $# -gt 0 ] || { echo \"No task started; see $out\"; exit 125; }\n"
                                     "rm -rf \"$out/merged\"\n"
                                     "exec \"$gilroy\" merge --out \"$out/merged\"%s \"$@\"\n",
                                     merge),
                     err);
    free(merge);
    free(run);
    free(seed);
    return ok;
}

/* Slurm reads "%" in a log's name as a pattern. */
static char *log_option(const char *folder, const char *name)
{
    char *escaped = xcalloc(strlen(folder) + 1, 2), *end = escaped;
    for (const char *at = folder; *at; at++) {
        *end++ = *at;
        if (*at == '%')
            *end++ = '%';
    }
    char *option = g_strdup_printf("--output=%s/%s.log", escaped, name);
    free(escaped);
    return option;
}

/* Submits NAME.sh and returns its job's number, or NULL. Of two uses of an option, sbatch takes the later, so
 * the user's come after the defaults and before `required`. `status` is sbatch's, which --wait makes the
 * job's. */
static char *submit(const struct submission *job, const char *name, const char *log,
                    const char *const *required, int *status, struct error *err)
{
    struct strings argv = {0};
    strings_add(&argv, "sbatch");
    list_add(&argv, g_strdup_printf("--job-name=gilroy-%s", name));
    list_add(&argv, log_option(job->folder, log));
    strings_add(&argv, "--open-mode=append");
    for (size_t i = 0; i < job->sbatch.count; i++)
        strings_add(&argv, job->sbatch.items[i]);
    strings_add(&argv, "--parsable");
    strings_add(&argv, "--requeue");
    for (; *required; required++)
        strings_add(&argv, *required);
    list_add(&argv, g_strdup_printf("%s/%s.sh", job->folder, name));

    struct subprocess_result result;
    if (subprocess_run(&(struct subprocess){.argv = (const char *const *)argv.items}, &result, err))
        error_set(err, "sbatch gave no job number");
    int digits = (int)strspn(result.output, "0123456789");
    char *number = digits ? g_strdup_printf("%.*s", digits, result.output) : NULL;
    /* sbatch's last line alone often leaves out the cause. */
    fputs(result.errors, stderr);
    *status = result.status;
    subprocess_result_free(&result);
    strings_free(&argv);
    return number;
}

static void remove_scripts(const char *folder)
{
    for (const char *const *name = WORDS("task.sh", "merge.sh"); *name; name++) {
        char *path = path_join(folder, *name);
        remove(path);
        free(path);
    }
}

static void print_merge_log(const char *folder)
{
    struct error ignored;
    char *path = path_join(folder, "merge.log"), *log = file_read(path, MAX_LOG_SIZE, NULL, &ignored);
    fputs(log ? log : "", stdout);
    free(log);
    free(path);
}

static int submit_merge(const struct submission *job, const char *array)
{
    struct error err;
    int status;
    char *after = g_strdup_printf("--dependency=afterany:%s", array);
    char *merge =
        submit(job, "merge", "merge", WORDS(after, job->options.wait ? "--wait" : NULL), &status, &err);
    if (!merge)
        status = command_fail(EXIT_UNTESTED, "%s. When job %s has ended, run: sh %s/merge.sh", err.message,
                              array, job->options.out);
    else if (job->options.wait)
        print_merge_log(job->folder);
    else
        printf("Job %s will merge them into %s/merged.\n", merge, job->options.out);
    free(merge);
    free(after);
    return status;
}

static int submit_campaign(const struct submission *job)
{
    struct error err;
    int status;
    char *range = g_strdup_printf("--array=1-%lld", (long long)job->options.shards);
    char *array = submit(job, "task", "shard-%a", WORDS(range), &status, &err);
    if (array) {
        printf("Job %s runs the shards, 1 to %lld, in %s.\n", array, (long long)job->options.shards,
               job->options.out);
        fflush(stdout);
        status = submit_merge(job, array);
    } else {
        remove_scripts(job->folder);
        status = command_fail(EXIT_UNTESTED, "%s", err.message);
    }
    free(array);
    free(range);
    return status;
}

static int slurm_run(int argc, char **argv)
{
    struct submission job = {0};
    struct error err;
    sort_words(&job, argc, argv);
    bool ready = check_words(&job, &err) && make_folder(&job, &err) && write_scripts(&job, &err);
    int status = ready ? submit_campaign(&job) : command_fail(EXIT_USAGE, "%s", err.message);
    strings_free(&job.own);
    strings_free(&job.sbatch);
    strings_free(&job.run);
    strings_free(&job.merge);
    free(job.folder);
    return status;
}

const struct command slurm_command = {
    .name = "slurm",
    .summary = "Submit a campaign to Slurm as a job array, and a job that merges it.",
    .usage = "gilroy slurm --shards N --out DIR [--wait] [SBATCH-OPTIONS] -- RUN-OPTIONS TARGET...",
    .options = option_rows,
    .run = slurm_run,
};
