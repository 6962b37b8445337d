/* run.c: `gilroy run` and `gilroy demo`. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "campaign/run.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "plan/parts.h"
#include "process/interpreter.h"
#include "results/finding.h"
#include "scenario/load.h"
#include "subject/pytest.h"
#include "util/files.h"

enum { MAX_JOBS = 256, MAX_SHARDS = 10000 };

struct arguments {
    const char *python, *out, *shard, *known, *only, *skip, *history, *oom;
    int64_t seed, trials, jobs, threads;
    double duration, timeout;
    bool resume, fail_fast;
};

#define AT(member) offsetof(struct arguments, member)

static const struct option_row options[] = {
    {"python", OPTION_TEXT, AT(python), "PATH", "the interpreter or environment to test (default: python3)"},
    {"out", OPTION_TEXT, AT(out), "DIR", "the run's folder (default: a new one under results/)"},
    {"seed", OPTION_SEED, AT(seed), "N", "default: random, and printed"},
    {"trials", OPTION_COUNT, AT(trials), "N", "trials for each scenario"},
    {"duration", OPTION_DURATION, AT(duration), "30s", "time for the whole run, after start-up"},
    {"jobs", OPTION_COUNT, AT(jobs), "N", "trials at a time (default: 1)"},
    {"shard", OPTION_TEXT, AT(shard), "K/N", "run the Kth of N parts; needs --seed"},
    {"resume", OPTION_FLAG, AT(resume), NULL, "go on with the unfinished run in --out"},
    {"known", OPTION_TEXT, AT(known), "FILE", "findings that do not fail the run"},
    {"history", OPTION_TEXT, AT(history), "FILE", "the history database (default: one in results/)"},
    {"only", OPTION_TEXT, AT(only), "PARTS", "these parts of the built-in plan alone"},
    {"skip", OPTION_TEXT, AT(skip), "PARTS", "all but these parts"},
    {"fail-fast", OPTION_FLAG, AT(fail_fast), NULL, "stop at the first unexpected finding"},
    {"timeout", OPTION_DURATION, AT(timeout), "60s",
     "a hang is this long without progress; for a program, in all"},
    {"threads", OPTION_COUNT, AT(threads), "N", "with -m pytest: run each test's body in N threads"},
    {"oom", OPTION_TEXT, AT(oom), "SETTINGS",
     "with a program: fail allocations, e.g. 'mode: random, min_size: 1MiB'"},
    {0},
};

static bool parse_shard(const struct arguments *given, struct campaign_options *campaign, struct error *err)
{
    if (!given->shard)
        return true;
    char *end;
    long index = strtol(given->shard, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || index < 1 || index > count || count > MAX_SHARDS)
        return error_set(err, "--shard takes K/N with K from 1 to N, such as 2/3, not \"%s\"", given->shard);
    campaign->shard = (int)index;
    campaign->shard_count = (int)count;
    return given->seed >= 0 ||
           error_set(err, "--shard needs --seed, so that the shards are parts of one run");
}

static bool check_arguments(const struct arguments *given, const struct operands *operands, struct error *err)
{
    bool is_program = operands->after_dashes.count > 0;
    if (!is_program && !operands->words.count)
        return error_set(err,
                         "nothing to run: name a scenario, a folder or a workload, or a program after --");
    if (is_program && operands->words.count)
        return error_set(err, "\"%s\" comes before --; give targets or a program, not both",
                         operands->words.items[0]);
    if (given->oom && !is_program)
        return error_set(err, "--oom is for a program after --; a scenario has its own `oom` key");
    if (given->resume && !given->out)
        return error_set(err, "--resume needs --out, the run to go on with");
    if (given->jobs > MAX_JOBS || given->threads > MAX_ROLE_THREADS)
        return error_set(err, "--jobs and --threads are at most %d", MAX_JOBS);
    return parts_check_names(given->only, err) && parts_check_names(given->skip, err);
}

/* Through the scenario parser, so that the option means just what the key does. */
static bool parse_oom(const char *settings, struct scenario *scenario, struct error *err)
{
    bool bare_allocator = !strchr(settings, ':');
    char *text = g_strdup_printf("{program: [x], oom: %s%s%s}",
                                 bare_allocator     ? "{mode: sweep, allocator: "
                                 : *settings == '{' ? ""
                                                    : "{",
                                 settings, *settings == '{' ? "" : "}");
    struct scenario *parsed = scenario_parse("--oom", text, strlen(text), err);
    free(text);
    if (!parsed)
        return false;
    scenario->oom = parsed->oom;
    scenario_free(parsed);
    return true;
}

static struct scenario **load_program(const struct arguments *given, const struct strings *words,
                                      struct scenarios *list, struct error *err)
{
    bool is_module = strcmp(words->items[0], "-m") == 0 && words->count > 1;
    if (words->items[0][0] != '-' && !path_exists(words->items[0])) {
        error_errno(err, "%s (after -- comes what would follow `python`)", words->items[0]);
        return NULL;
    }
    char *name = is_module                   ? g_strdup(words->items[1])
                 : words->items[0][0] == '-' ? g_strdup("program")
                                             : path_stem(words->items[0]);
    struct scenario *scenario = list_add(list, scenario_new(name));
    free(name);
    for (size_t i = 0; i < words->count; i++)
        strings_add(&scenario->program, words->items[i]);
    scenario->churn_threads = 2;
    if (!given->oom || parse_oom(given->oom, scenario, err))
        return list->items;
    return NULL;
}

static bool apply_overrides(const struct arguments *given, struct scenario **scenarios, struct error *err)
{
    bool any_plan = false, any_part = false;
    for (; *scenarios; scenarios++) {
        if (given->threads && !pytest_is_program(*scenarios))
            return error_set(
                err, "--threads is for `gilroy run -- -m pytest`; a scenario has its own `threads` key");
        if (given->threads)
            (*scenarios)->test_threads = (int)given->threads;
        if (given->timeout > 0)
            (*scenarios)->timeout = given->timeout;
        any_plan |= (*scenarios)->plan;
    }
    for (size_t i = 0; i < PART_COUNT; i++)
        any_part |= part_is_chosen(&parts[i], given->only, given->skip);
    if ((given->only || given->skip) && !any_plan)
        return error_set(
            err, "--only and --skip choose parts of the built-in plan, which runs for a workload .py file");
    return any_part || error_set(err, "--only and --skip leave no part of the plan");
}

static bool check_python(const char *python, struct error *err)
{
    struct interpreter interpreter = {0};
    bool usable = !python || interpreter_open(&interpreter, python, err) == INTERPRETER_USABLE;
    interpreter_close(&interpreter);
    return usable;
}

static int run_operands(const struct arguments *given, const struct operands *operands)
{
    struct error err;
    struct known *known = NULL;
    AUTO(scenarios) list = {0};
    struct scenario **scenarios = NULL;
    struct run_request request = {
        .out = given->out,
        .history = given->history,
        .resume = given->resume,
        .seed_given = given->seed >= 0,
        .campaign = {.python = given->python,
                     .seed = command_seed(given->seed),
                     .trials = given->trials,
                     .duration = given->duration,
                     .jobs = (int)given->jobs,
                     .only = given->only,
                     .skip = given->skip,
                     .fail_fast = given->fail_fast,
                     .echo = true},
    };
    bool ok =
        check_arguments(given, operands, &err) && parse_shard(given, &request.campaign, &err) &&
        (!given->known || (known = known_load(given->known, &err))) &&
        (scenarios = operands->after_dashes.count ? load_program(given, &operands->after_dashes, &list, &err)
                     : targets_load(&operands->words, &list, &err) ? list.items
                                                                   : NULL) &&
        apply_overrides(given, scenarios, &err) && check_python(given->python, &err);
    request.campaign.known = known;
    int status = EXIT_USAGE;
    if (!ok || !run_scenarios(scenarios, &request, &status, &err))
        command_fail(status, "%s", err.message);
    if (known)
        object_free(known);
    return campaign_interrupted() ? 128 + campaign_interrupted() : status;
}

static int run(int argc, char **argv)
{
    struct arguments given = {.seed = -1};
    struct operands operands = command_parse(&run_command, argc, argv, &given);
    int status = run_operands(&given, &operands);
    operands_free(&operands);
    return status;
}

static int demo(int argc, char **argv)
{
    struct arguments given = {.seed = -1};
    struct operands operands = command_parse(&demo_command, argc, argv, &given);
    int status = EXIT_USAGE;
    if (operands.words.count || operands.after_dashes.count) {
        command_fail(status, "demo takes no target; use gilroy run for your own");
    } else {
        list_add(&operands.words, path_of_part("demo/scenarios"));
        status = run_operands(&given, &operands);
    }
    operands_free(&operands);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "Run scenarios, a workload under the built-in plan, or an unchanged program.",
    .usage = "gilroy run [OPTIONS] TARGET...\ngilroy run [OPTIONS] -- SCRIPT ARGS...\ngilroy run [OPTIONS] "
             "-- -m MODULE ARGS...",
    .options = options,
    .run = run,
};

const struct command demo_command = {
    .name = "demo",
    .summary = "Run the built-in scenarios.",
    .usage = "gilroy demo [OPTIONS]",
    .options = options,
    .run = demo,
};
