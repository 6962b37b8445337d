/* bisect.c: gilroy bisect, which finds the commit or release that brought a finding, or the release that
 * fixed it. */
#include <stdlib.h>
#include <string.h>

#include "bisect/git.h"
#include "bisect/package.h"
#include "bisect/search.h"
#include "campaign/store.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "plan/parts.h"
#include "process/interpreter.h"
#include "report/printer.h"
#include "report/wording.h"
#include "results/finding.h"
#include "util/files.h"
#include "util/seeds.h"

enum { SIGNAL_BASE = 128, MOST_JOBS = 1024, LARGEST_TARGET = 1 << 26 };

struct bisect_options {
    const char *good, *bad, *build, *repo, *package, *with, *finding, *confidence, *python, *out, *only,
        *skip;
    bool isolated, exact, resume;
    int64_t seed, trials, jobs;
    double duration, build_timeout;
};

#define AT(member) offsetof(struct bisect_options, member)
static const struct option_row options[] = {
    {"good", OPTION_TEXT, AT(good), "REV", "a commit or version without the finding"},
    {"bad", OPTION_TEXT, AT(bad), "REV", "one with it; a version older than --good searches for the fix"},
    {"build", OPTION_TEXT, AT(build), "CMD", "a shell command, run in a clone at each commit"},
    {"build-timeout", OPTION_DURATION, AT(build_timeout), "TIME",
     "a longer build makes its commit untestable"},
    {"repo", OPTION_TEXT, AT(repo), "DIR", "the git repository; default: the one you are in"},
    {"package", OPTION_TEXT, AT(package), "NAME", "bisect this package's releases rather than commits"},
    {"with", OPTION_TEXT, AT(with), "SPEC", "also install this with each release; may be repeated"},
    {"isolated", OPTION_FLAG, AT(isolated), NULL, "hide the packages of --python from each release"},
    {"finding", OPTION_TEXT, AT(finding), "ID", "the finding to hunt, where there are several"},
    {"exact", OPTION_FLAG, AT(exact), NULL, "count only that id, and no finding that resembles it"},
    {"confidence", OPTION_TEXT, AT(confidence), "PERCENT", "how sure to be before stopping; default: 95"},
    {"python", OPTION_TEXT, AT(python), "PATH", "the interpreter; default: python3"},
    {"out", OPTION_TEXT, AT(out), "DIR", "the search's folder; default: a new one under results/"},
    {"resume", OPTION_FLAG, AT(resume), NULL, "go on with the search in --out"},
    {"seed", OPTION_SEED, AT(seed), "N", "default: random, and printed"},
    {"trials", OPTION_COUNT, AT(trials), "N", "give up after this many trials in all"},
    {"duration", OPTION_DURATION, AT(duration), "TIME", "start no batch after this long"},
    {"jobs", OPTION_COUNT, AT(jobs), "N", "trials at a time"},
    {"only", OPTION_TEXT, AT(only), "PARTS", "the parts of the built-in plan to look for the finding with"},
    {"skip", OPTION_TEXT, AT(skip), "PARTS", "parts of the plan to leave out"},
    {0},
};

/* What the command line comes to. */
struct job {
    struct bisect_options given;
    struct strings with;
    struct scenario *scenario;
    struct stored_finding stored; /* where the target is a finding's folder */
    double confidence;
    struct interpreter interpreter;
    struct revisions *revisions;
    struct run_folder *run;
};

/* The shared parser keeps only the last value of an option. */
static struct strings gather_with(int argc, char **argv)
{
    struct strings specs = {0};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--with") == 0 && i + 1 < argc)
            strings_add(&specs, argv[++i]);
        else if (g_str_has_prefix(argv[i], "--with="))
            strings_add(&specs, argv[i] + strlen("--with="));
    }
    return specs;
}

static bool check_options(struct job *job, const struct operands *operands, struct error *err)
{
    const struct bisect_options *given = &job->given;
    char *rest = NULL;
    job->confidence = strtod(given->confidence, &rest) / 100;
    if (!given->good || !given->bad)
        return error_set(err, "bisect needs --good and --bad; see gilroy bisect --help");
    if (operands->words.count != 1 || operands->after_dashes.count)
        return error_set(err,
                         "bisect takes one scenario, workload or finding's folder; see gilroy bisect --help");
    if (given->package && (given->build || given->repo || given->build_timeout > 0))
        return error_set(err, "--build, --build-timeout and --repo are for commits, not for --package");
    if (!given->package && (given->with || given->isolated))
        return error_set(err, "--with and --isolated need --package");
    if ((*rest && strcmp(rest, "%") != 0) || !(job->confidence > 0.5 && job->confidence < 0.9999995))
        return error_set(err, "--confidence: \"%s\" is not a percentage above 50 and at most 99.9999",
                         given->confidence);
    if (given->jobs > MOST_JOBS)
        return error_set(err, "--jobs: the limit is %d", MOST_JOBS);
    if (!parts_check_names(given->only, err) || !parts_check_names(given->skip, err))
        return false;
    return !given->resume || given->out || error_set(err, "--resume needs the search's folder in --out");
}

static bool load_target(struct job *job, const struct strings *targets, struct error *err)
{
    char *record = path_join(targets->items[0], "finding.json");
    if (path_exists(record)) {
        if (store_open(&job->stored, targets->items[0], err))
            job->scenario = scenario_copy(job->stored.scenario);
    } else {
        AUTO(scenarios) list = {0};
        struct scenario **scenarios = targets_load(targets, &list, err) ? list.items : NULL;
        if (scenarios && (!scenarios[0] || scenarios[1]))
            error_set(err, "%s: bisect needs exactly one scenario", targets->items[0]);
        else if (scenarios)
            job->scenario = scenario_copy(scenarios[0]);
    }
    free(record);
    return job->scenario != NULL;
}

static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct error ignored;
    char *text = path ? file_read(path, LARGEST_TARGET, NULL, &ignored) : NULL;
    hash = hash_text(hash, text ? text : "");
    free(text);
    return hash;
}

/* All that earlier trials depend on. The build command and the requirements may hold secrets, so only their
 * hashes are kept. */
static json_t *describe_request(const struct job *job)
{
    const struct bisect_options *given = &job->given;
    uint64_t target = hash_file(hash_file(0, job->scenario->file), job->scenario->workload), with = 0;
    for (size_t i = 0; i < job->with.count; i++)
        with = hash_text(with, job->with.items[i]);
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:o, s:o, s:o}", "--good", json_text(given->good),
                     "--bad", json_text(given->bad), "--package", json_text(given->package), "--python",
                     json_text(given->python), "--finding", json_text(given->finding), "--exact",
                     given->exact, "--isolated", given->isolated, "--build",
                     json_textf("%llx", (unsigned long long)hash_text(0, given->build ? given->build : "")),
                     "--with", json_textf("%llx", (unsigned long long)with), "scenario or workload",
                     json_textf("%llx", (unsigned long long)target));
}

/* Leaves `run` NULL where there is nothing to resume yet. */
static bool reopen(struct job *job, json_t *request, struct error *err)
{
    job->run = run_folder_resume(job->given.out, err);
    if (!job->run)
        return !err->message[0];
    const json_t *before = json_object_get(json_object_get(json_summary(job->run), "bisect"), "request"),
                 *value;
    const char *key;
    if (!before)
        return error_set(err, "%s holds no bisection to resume", job->given.out);
    json_object_foreach (request, key, value)
        if (!json_equal(value, json_object_get(before, key)))
            return error_set(err, "%s was searched with another %s; give the same, or a new --out",
                             job->given.out, key);
    return job->given.seed < 0 || job->given.seed == json_get_integer(json_summary(job->run), "seed") ||
           error_set(err, "%s was searched with another --seed; give the same, or none", job->given.out);
}

/* A throw-away environment on top of conda's needs what activating that would set, but has a PATH of its own.
 */
static void inherit_activation(struct scenario *scenario, const struct strings *variables)
{
    struct strings env = {0};
    for (size_t i = 0; i < variables->count; i++)
        if (!g_str_has_prefix(variables->items[i], "PATH=") &&
            !g_str_has_prefix(variables->items[i], "VIRTUAL_ENV="))
            strings_add(&env, variables->items[i]);
    for (size_t i = 0; i < scenario->env.count; i++)
        strings_add(&env, scenario->env.items[i]);
    strings_free(&scenario->env);
    scenario->env = env;
}

/* Settled once, here: trials and builds start in other folders, where the same name may mean another Python.
 */
static bool find_python(struct job *job, struct error *err)
{
    const char *named = job->given.python ? job->given.python : job->scenario->python;
    if (interpreter_open(&job->interpreter, named ? named : "python3", err) != INTERPRETER_USABLE)
        return false;
    if (job->given.package)
        inherit_activation(job->scenario, &job->interpreter.variables);
    return true;
}

static bool list_revisions(struct job *job, struct error *err)
{
    const struct bisect_options *given = &job->given;
    const char *python = job->interpreter.executable;
    /* A branch may have moved since the search began. */
    const json_t *before = job->run ? json_object_get(json_summary(job->run), "bisect") : NULL;
    const char *good = before ? json_get_text(before, "good") : given->good;
    const char *bad = before ? json_get_text(before, "bad") : given->bad;
    const char *prefix = g_environ_getenv(job->scenario->env.items, "PYTHONPYCACHEPREFIX");
    if (given->package)
        job->revisions = package_revisions(
            &(struct package_range){given->package, good, bad, python, &job->with, given->isolated}, err);
    else
        job->revisions = git_revisions(
            &(struct git_range){given->repo, good, bad, given->build, given->build_timeout, python, prefix},
            err);
    return job->revisions != NULL;
}

static bool open_new(struct job *job, json_t *request, struct error *err)
{
    const struct revisions *revisions = job->revisions;
    job->run = run_folder_create(job->given.out, "bisect", command_seed(job->given.seed), err);
    if (!job->run)
        return false;
    json_t *summary = json_summary(job->run);
    json_object_set_new(summary, "campaign", json_text(json_get_text(summary, "run_id")));
    json_object_set_new(summary, "bisect",
                        json_pack("{s:o, s:o, s:o, s:O}", "package", json_text(job->given.package), "good",
                                  json_text(revisions->items[GOOD_END].name), "bad",
                                  json_text(revisions->items[revisions->graph.count - 1].name), "request",
                                  request));
    return true;
}

static void introduce(const struct job *job, const struct printer *printer)
{
    const struct revisions *revisions = job->revisions;
    const char *package = job->given.package, *good = revisions->items[GOOD_END].label;
    size_t count = revisions->graph.count - 1;
    print_text(printer, STYLE_BOLD, "Searching %zu %s%s%s%s ", count, revisions->kind->noun,
               wording_plural((int64_t)count), package ? " of " : "", package ? package : "");
    if (revisions->finds_fix)
        print_text(printer, STYLE_BOLD, "for the fix, after %s (bad) up to %s (good)",
                   revisions->items[count].label, good);
    else
        print_text(printer, STYLE_BOLD, "after %s (%s) up to %s (bad)", good,
                   revisions->good_is_merge_base ? "the merge base" : "good", revisions->items[count].label);
    print_end(printer);
    fflush(printer->out);
}

static int search(const struct job *job, struct error *err)
{
    const struct bisect_options *given = &job->given;
    struct printer printer = printer_for(stdout);
    struct search_options chosen = {.scenario = job->scenario,
                                    .finding = json_object_get(job->stored.document, "finding"),
                                    .finding_id = given->finding,
                                    .exact = given->exact,
                                    .confidence = job->confidence,
                                    .trials = given->trials,
                                    .duration = given->duration,
                                    .campaign = {.python = job->interpreter.executable,
                                                 .jobs = (int)given->jobs,
                                                 .only = given->only,
                                                 .skip = given->skip},
                                    .printer = &printer};
    introduce(job, &printer);
    campaign_catch_interrupts();
    int status = search_run(job->revisions, &chosen, job->run, err);
    if (!err->message[0] && !json_is_complete(json_summary(job->run))) {
        char *folder = text_shell_quote(job->run->path);
        print_text(&printer, STYLE_PLAIN, "To go on, repeat the command with --resume --out %s", folder);
        print_end(&printer);
        free(folder);
    }
    return campaign_interrupted() ? SIGNAL_BASE + campaign_interrupted() : status;
}

static int run_bisect(int argc, char **argv)
{
    struct job job = {.given = {.seed = -1, .confidence = "95"}};
    struct operands operands = command_parse(&bisect_command, argc, argv, &job.given);
    struct error err = {""};
    job.with = gather_with(argc, argv);
    bool ok = check_options(&job, &operands, &err) && load_target(&job, &operands.words, &err);
    json_t *request = ok ? describe_request(&job) : NULL;
    ok = ok && find_python(&job, &err) && (!job.given.resume || reopen(&job, request, &err)) &&
         list_revisions(&job, &err) && (job.run || open_new(&job, request, &err));
    int status = ok ? search(&job, &err) : EXIT_USAGE;
    if (err.message[0])
        command_fail(status, "%s", err.message);
    revisions_free(job.revisions);
    run_folder_close(job.run);
    json_decref(request);
    store_close(&job.stored);
    scenario_free(job.scenario);
    strings_free(&job.with);
    operands_free(&operands);
    interpreter_close(&job.interpreter);
    return status;
}

const struct command bisect_command = {
    .name = "bisect",
    .summary =
        "Find the commit or release that brought a finding, even a rare one, or the release that fixed it.",
    .usage = "gilroy bisect --good REV --bad REV [--build CMD] [OPTIONS] TARGET\n"
             "gilroy bisect --package NAME --good VERSION --bad VERSION [OPTIONS] TARGET",
    .options = options,
    .run = run_bisect,
};
