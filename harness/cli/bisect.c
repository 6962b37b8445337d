/* bisect.c: gilroy bisect, which finds the commit or release that brought a finding, or the release that
 * fixed it. */
#include "bisect/git.h"
#include "bisect/package.h"
#include "bisect/search.h"
#include "campaign/store.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "plan/parts.h"
#include "process/interpreter.h"
#include "protocol/limits.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/seeds.h"

enum { SIGNAL_BASE = 128 };

struct bisect_options {
    struct range range;
    struct search_options search;
    const char *confidence, *out;
    bool resume;
    int64_t seed, jobs;
};

#define AT(member) offsetof(struct bisect_options, member)
static const struct option_row options[] = {
    {"good", OPTION_TEXT, AT(range.good), "REV", "a commit or version without the finding"},
    {"bad", OPTION_TEXT, AT(range.bad), "REV",
     "one with it; a version older than --good searches for the fix"},
    {"build", OPTION_TEXT, AT(range.build), "CMD", "a shell command, run in a clone at each commit"},
    {"build-timeout", OPTION_DURATION, AT(range.build_timeout), "TIME",
     "a longer build makes its commit untestable"},
    {"repo", OPTION_TEXT, AT(range.repository), "DIR", "the git repository; default: the one you are in"},
    {"package", OPTION_TEXT, AT(range.package), "NAME", "bisect this package's releases rather than commits"},
    {"with", OPTION_TEXTS, AT(range.with), "SPEC", "also install this with each release; may be repeated"},
    {"isolated", OPTION_FLAG, AT(range.isolated), NULL, "hide the packages of --python from each release"},
    {"finding", OPTION_TEXT, AT(search.finding_id), "ID", "the finding to hunt, where there are several"},
    {"exact", OPTION_FLAG, AT(search.exact), NULL, "count only that id, and no finding that resembles it"},
    {"confidence", OPTION_TEXT, AT(confidence), "PERCENT", "how sure to be before stopping; default: 95"},
    {"python", OPTION_TEXT, AT(range.python), "PATH", "the interpreter; default: python3"},
    {"out", OPTION_TEXT, AT(out), "DIR", "the search's folder; default: a new one under results/"},
    {"resume", OPTION_FLAG, AT(resume), NULL, "go on with the search in --out"},
    {"seed", OPTION_SEED, AT(seed), "N", "default: random, and printed"},
    {"trials", OPTION_COUNT, AT(search.trials), "N", "give up after this many trials in all"},
    {"duration", OPTION_DURATION, AT(search.duration), "TIME", "start no batch after this long"},
    {"jobs", OPTION_COUNT, AT(jobs), "N", "trials at a time"},
    {"only", OPTION_TEXT, AT(search.campaign.only), "PARTS",
     "the parts of the built-in plan to look for the finding with"},
    {"skip", OPTION_TEXT, AT(search.campaign.skip), "PARTS", "parts of the plan to leave out"},
    {0},
};

static bool check_options(struct bisect_options *given, const struct call *call, struct error *err)
{
    const struct range *range = &given->range;
    char *rest = NULL;
    double confidence = given->search.confidence = strtod(given->confidence, &rest) / 100;
    if (!range->good || !range->bad)
        return error_set(err, "bisect needs --good and --bad; see gilroy bisect --help");
    if (call->words.count != 1 || call->after_dashes.count)
        return error_set(err,
                         "bisect takes one scenario, workload or finding's folder; see gilroy bisect --help");
    if (range->package && (range->build || range->repository || range->build_timeout > 0))
        return error_set(err, "--build, --build-timeout and --repo are for commits, not for --package");
    if (!range->package && (range->with.count || range->isolated))
        return error_set(err, "--with and --isolated need --package");
    if ((*rest && strcmp(rest, "%") != 0) || !(confidence > 0.5 && confidence < 0.9999995))
        return error_set(err, "--confidence: \"%s\" is not a percentage above 50 and at most 99.9999",
                         given->confidence);
    if (given->jobs > MAX_BISECT_JOBS)
        return error_set(err, "--jobs: the limit is %d", MAX_BISECT_JOBS);
    given->search.campaign.jobs = (int)given->jobs;
    if (!parts_check_names(given->search.campaign.only, err) ||
        !parts_check_names(given->search.campaign.skip, err))
        return false;
    return !given->resume || given->out || error_set(err, "--resume needs the search's folder in --out");
}

/* Fills `stored`, where the target is the folder of a finding. */
static struct scenario *load_target(const struct strings *targets, struct stored_finding *stored,
                                    struct error *err)
{
    g_autofree char *record = path_join(targets->items[0], "finding.json");
    if (path_exists(record))
        return store_open(stored, targets->items[0], err) && store_find_data(stored, err)
                   ? object_copy(stored->scenario)
                   : NULL;
    AUTO(scenarios) scenarios = {0};
    bool ok =
        targets_load(targets, &scenarios, err) &&
        (scenarios.count == 1 || error_set(err, "%s: bisect needs exactly one scenario", targets->items[0]));
    return ok ? object_copy(scenarios.items[0]) : NULL;
}

static uint64_t hash_file(uint64_t hash, const char *path)
{
    g_autofree char *text = path ? file_read(path, SIZE_MAX, NULL, IGNORED) : NULL;
    return hash_text(hash, text ? text : "");
}

static struct bisect_request *describe_request(const struct range *range, const struct search_options *search)
{
    struct bisect_request *request =
        NEW(bisect_request, range->good, range->bad, range->package, range->python, search->finding_id,
            search->exact, .isolated = range->isolated);
    uint64_t with = 0, target = hash_file(hash_file(0, search->scenario->file), search->scenario->workload);
    list_foreach (requirement, range->with)
        with = hash_text(with, requirement);
    text_setf(&request->build_hash, "%" PRIx64, hash_text(0, range->build ? range->build : ""));
    text_setf(&request->with_hash, "%" PRIx64, with);
    text_setf(&request->target_hash, "%" PRIx64, target);
    return request;
}

/* Leaves `run` NULL where there is nothing to resume yet. */
static bool reopen(struct bisect_options *given, const struct bisect_request *request,
                   struct run_folder **run, struct error *err)
{
    *run = run_folder_resume(given->out, err);
    if (!*run)
        return !err->message[0];
    const struct bisection *before = (*run)->summary->bisect;
    if (!before || !before->request)
        return error_set(err, "%s holds no bisection to resume", given->out);
    const char *changed = bisect_request_difference(request, before->request);
    if (changed)
        return error_set(err, "%s was searched with another %s; give the same, or a new --out", given->out,
                         changed);
    /* A branch may have moved since the search began. */
    given->range.good = before->good;
    given->range.bad = before->bad;
    return given->seed < 0 || given->seed == (*run)->summary->seed ||
           error_set(err, "%s was searched with another --seed; give the same, or none", given->out);
}

static bool open_new(const struct bisect_options *given, const struct revisions *revisions,
                     struct bisect_request *request, struct run_folder **run, struct error *err)
{
    *run = run_folder_create(given->out, "bisect", command_seed(given->seed), err);
    if (!*run)
        return false;
    text_set(&(*run)->summary->campaign, (*run)->summary->run_id);
    (*run)->summary->bisect = NEW(bisection, given->range.package, revisions->items[GOOD_END].name,
                                  revisions->items[revisions->graph.count - 1].name, .request = request);
    return true;
}

/* A throw-away environment on top of conda's needs what activating that would set, but has its own PATH. */
static void inherit_activation(struct scenario *scenario, const struct strings *variables)
{
    AUTO(strings) own = scenario->env;
    scenario->env = (struct strings){0};
    list_foreach (variable, *variables)
        if (!text_starts_with_any(variable, WORDS("PATH=", "VIRTUAL_ENV=")))
            strings_add(&scenario->env, variable);
    strings_add_all(&scenario->env, WORDS_OF(own));
}

/* Settled once, here: trials and builds start in other folders, where its name may mean another Python. */
static bool find_python(struct range *range, struct scenario *scenario, struct interpreter *interpreter,
                        struct error *err)
{
    const char *named = range->python ? range->python : scenario->python;
    if (interpreter_open(interpreter, named ? named : "python3", err) != INTERPRETER_USABLE)
        return false;
    range->python = interpreter->executable;
    if (range->package)
        inherit_activation(scenario, &interpreter->variables);
    range->trial_cache_prefix = g_environ_getenv(scenario->env.items, "PYTHONPYCACHEPREFIX");
    if (!range->trial_cache_prefix)
        range->trial_cache_prefix = g_environ_getenv(interpreter->variables.items, "PYTHONPYCACHEPREFIX");
    return true;
}

static int bisect(struct bisect_options *given, const struct strings *targets, struct error *err)
{
    AUTO(stored_finding) stored = {0};
    AUTO_OBJECT struct scenario *scenario = load_target(targets, &stored, err);
    if (!scenario)
        return stored.data.lacking.count ? EXIT_UNTESTED : EXIT_USAGE;
    given->search.scenario = scenario;
    given->search.finding = stored.record ? stored.record->finding : NULL;
    AUTO_OBJECT struct bisect_request *request = describe_request(&given->range, &given->search);
    AUTO(interpreter) interpreter = {0};
    struct run_folder *run = NULL;
    bool ok = find_python(&given->range, scenario, &interpreter, err) &&
              (!given->resume || reopen(given, request, &run, err));
    AUTO(revisions) revisions = {.range = given->range};
    ok = ok && (given->range.package ? package_list_releases : git_list_commits)(&revisions, err) &&
         (run || open_new(given, &revisions, request, &run, err));
    if (ok)
        interrupt_catch();
    int status = ok ? search_run(&revisions, &given->search, run, err) : EXIT_USAGE;
    run_folder_close(run);
    return interrupt_received() ? SIGNAL_BASE + interrupt_received() : status;
}

static bool run_bisect(struct call *call, struct error *err)
{
    struct bisect_options given = {.seed = -1, .confidence = "95"};
    command_parse(call, &given);
    if (check_options(&given, call, err))
        call->status = bisect(&given, &call->words, err);
    strings_free(&given.range.with);
    return !err->message[0];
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
